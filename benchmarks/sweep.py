"""Time every method at its defaults, at several sizes and pixel types.

The image is a stained tissue section from scikit-image, on which nothing was tuned; methods for
stripes get a simulated steel. A cell is empty where a method refuses the input.
"""

import argparse
import os
import pickle
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory

import numpy as np
from processes import MICROGRAPH, Cost, run_python
from rows import Score, print_table
from scenes import SETTINGS, Scene, chosen_methods
from skimage.data import immunohistochemistry

import napari_micrograph as mg
from napari_micrograph.core import Method

_PLANES = 16
KINDS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "8-bit": lambda grey: grey,
    "16-bit": lambda grey: 250 * grey.astype(np.uint16) + _noise(grey, 250).astype(np.uint16),
    "float": lambda grey: (grey + _noise(grey, 1)).astype(np.float32) / 256,
    "colour": lambda grey: np.dstack([grey, grey // 2 + 60, 255 - np.roll(grey, 2)]),
    "stack": lambda grey: grey,  # as many pixels, in 16 planes
}
_CALL = """
import pickle, sys, napari_micrograph as mg
with open(sys.argv[1], "rb") as file:
    name, inputs, settings = pickle.load(file)
getattr(mg, name)(*inputs, **settings)
"""


def _noise(like: np.ndarray, most: float) -> np.ndarray:
    return np.random.default_rng(0).uniform(0, most, like.shape)


def scene_of(side: int, kind: str = "8-bit") -> Scene:
    stain = 255 - immunohistochemistry()[..., 2]
    shape = (_PLANES, side // 4, side // 4) if kind == "stack" else (side, side)
    return Scene(stain, int(np.quantile(stain, 0.8)), shape, KINDS[kind])


def _wants_another(times: list[float]) -> bool:
    """A first call may load libraries, which matters unless it takes long anyway."""
    return len(times) < 5 and sum(times) < (4 if len(times) < 2 else 0.5)


def warm_call(method: Method, scene: Scene, small: Scene, clock: Callable[[], float]) -> float:
    """The least of up to five times, after a call on a `small` scene has compiled the method."""
    call = partial(method, **SETTINGS.get(method.name, {}))
    call(*small.inputs(method))
    inputs, times = scene.inputs(method), []
    while _wants_another(times):
        start = clock()
        call(*inputs)
        times.append(clock() - start)
    return min(times)


def warm_click(method: Method, scene: Scene, small: Scene) -> float:
    """The same through the panel, in a window."""
    import napari  # only this needs a display
    from window import new_viewer, panel_on, rest, run_until_shown

    method(*small.inputs(method), **SETTINGS.get(method.name, {}))
    with panel_on(napari.current_viewer() or new_viewer(), method, scene) as panel:
        times: list[float] = []
        while _wants_another(times):
            rest(0.1)  # for the last result to be painted
            times.append(run_until_shown(panel))
    return min(times)


def first_call(method: Method, scene: Scene, folder: Path, *, compiled: bool) -> Cost:
    """A whole process that makes one call."""
    call = (method.name, scene.inputs(method), SETTINGS.get(method.name, {}))
    (folder / "call").write_bytes(pickle.dumps(call))
    return _process("-c", _CALL, folder / "call", compiled=compiled)


def _process(*arguments: object, compiled: bool = True) -> Cost:
    with TemporaryDirectory() as empty:
        caches = dict.fromkeys(("NUMBA_CACHE_DIR", "JAX_COMPILATION_CACHE_DIR"), empty)
        return run_python(*arguments, env=None if compiled else os.environ | caches)


def scores(data: Path | None) -> Iterator[Score]:
    """What a user waits for before any work is done."""
    with TemporaryDirectory() as name:
        folder, scene = Path(name), scene_of(256)
        particles = (*MICROGRAPH, "run", "particles", scene.file("image", folder), "--overwrite")
        demo = (*MICROGRAPH, "demo", "--no-viewer")
        jobs = {
            "`import napari_micrograph`": partial(_process, "-c", "import napari_micrograph"),
            "`micrograph --help`": partial(_process, *MICROGRAPH, "--help"),
            "`sobel`, 256²": partial(first_call, mg.sobel, scene, folder, compiled=True),
            "`micrograph run particles`, 256²": partial(
                _process, *particles, "--out", folder / "o"
            ),
            "`micrograph demo`": partial(_process, *demo),
        }
        for job, run in jobs.items():
            yield Score(job, "a new process", min(run().seconds for _ in "12"), style="{:.2f} s")
        for job in list(jobs)[2::2]:
            seconds = jobs[job](compiled=False).seconds
            yield Score(job, "the first after installing", seconds, style="{:.1f} s")


def sweep(options: argparse.Namespace, folder: Path) -> None:
    def seconds(cost: Cost) -> float:
        return cost.cpu_seconds if options.cpu else cost.seconds

    def cell(method: Method, side: int, kind: str) -> str:
        scene, small = scenes[side, kind], scenes[256, kind]
        try:
            if options.through == "function":
                taken = warm_call(method, scene, small, clock)
                return f"{1e9 * taken / side**2:,.1f}"
            if options.through == "widget":
                return f"{1e9 * warm_click(method, scene, small) / side**2:,.1f}"
            if options.through == "command":
                (files := folder / f"{side}-{kind}").mkdir(exist_ok=True)
                command = [*scene.command(method, files), "--out", files / "out", "--overwrite"]
                method(*small.inputs(method), **SETTINGS.get(method.name, {}))
                return f"{seconds(run_python(*MICROGRAPH, *command)):.1f}"
            compiled = options.through == "new-process"
            return f"{seconds(first_call(method, scene, folder, compiled=compiled)):.1f}"
        except (mg.InputError, CalledProcessError):
            return ""

    clock = time.process_time if options.cpu else time.perf_counter
    columns = [(side, kind) for side in options.sides for kind in options.kinds]
    scenes = {(s, k): scene_of(s, k) for s in {256, *options.sides} for k in options.kinds}
    unit = "ns per pixel" if options.through in ("function", "widget") else "Seconds"
    print_table(
        " | ".join([unit, *(f"{side}² {kind}" for side, kind in columns)]),
        (
            [f"`{method.name}`", *(cell(method, *column) for column in columns)]
            for method in chosen_methods(options.methods)
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help="by default all")
    ways = ("function", "widget", "command", "new-process", "new-install")
    parser.add_argument("--through", choices=ways, default="function")
    parser.add_argument("--sides", nargs="+", type=int, default=[256, 2048, 8192])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--cpu", action="store_true", help="count the CPU time of all threads")
    with TemporaryDirectory() as scratch:
        sweep(parser.parse_args(), Path(scratch))
