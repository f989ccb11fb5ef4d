"""Time and memory from file to saved result, and the same results on a local cluster.

The image has a particle in every 32 × 32 pixels; methods for stripes get a simulated steel. The
temporary folder needs 20 GB.
"""

import argparse
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cv2
import dask.array as da
import numpy as np
import pandas as pd
from processes import MICROGRAPH, Cost, run_python
from rows import Score, print_rows, verdict
from scenes import SETTINGS, Scene, input_names, unbounded_methods

import napari_micrograph as mg
from napari_micrograph.core import Method
from napari_micrograph.files.kinds import open_any

MOST_GIGABYTES, MOST_SLOWDOWN = 1.5, 1.25
_PITCH, _PERIOD = 32, 2016  # the pattern's period is no multiple of any chunk
_DBSCAN = """
import sys, numpy as np, napari_micrograph as mg
mg.dbscan(np.random.default_rng(0).uniform(0, 1000, (10**6, 2)), eps=float(sys.argv[1]))
"""


class Footprint(NamedTuple):
    """What a method costs through the command line at two sizes; nothing where it failed."""

    job: str
    sides: tuple[int, int]
    costs: list[Cost | None]

    header = "Method | Seconds, small | Seconds, large | Growth per pixel | Peak, GB | Result"

    def cells(self) -> list[str]:
        (small, *_), (large, _, peak) = (cost or [np.nan] * 3 for cost in self.costs)
        growth = large / small * (self.sides[0] / self.sides[1]) ** 2
        _, result = verdict("", peak <= MOST_GIGABYTES and growth <= MOST_SLOWDOWN)
        return [self.job, f"{small:.1f}", f"{large:.0f}", f"{growth:.2f}x", f"{peak:.2f}", result]


def particles(side: int) -> Scene:
    """Chunk borders cut through a row and a column of particles."""
    random = np.random.default_rng(0)
    picture = np.full((_PERIOD, _PERIOD), 70, np.uint8)
    for y, x in np.ndindex(_PERIOD // _PITCH, _PERIOD // _PITCH):
        centre = (np.array([x, y]) * _PITCH + random.integers(12, 21, 2)).tolist()
        axes = random.integers(3, 10, 2).tolist()
        cv2.ellipse(picture, centre, axes, random.uniform(0, 180), 0, 360, 170, -1)
    noise = random.integers(0, 20, picture.shape, np.uint8)
    pattern = cv2.GaussianBlur(picture, (0, 0), 0.8) + noise
    return Scene(pattern, 130, (side, side), lazy=True, margin=_PITCH // 2)


def scores(data: Path | None) -> Iterator[Score]:
    """The `particles` recipe, and DBSCAN's memory."""
    rates = []
    for side in (256, 8192, 32768):
        with TemporaryDirectory() as name:
            image, out = particles(side).file("image", Path(name)), Path(name) / "out"
            cost = run_python(*MICROGRAPH, "run", "particles", image, "--out", out)
            found = len(pd.read_csv(out / "objects.csv", usecols=["label"]))
        if side == 256:  # has compiled the methods
            continue
        job, count = f"`particles` recipe, {side:,}²", (side // _PITCH - 1) ** 2
        rates.append(1e9 * cost.seconds / side**2)
        yield Score(job, f"errors in a count of {count:,}", abs(found - count), {}, None, 0, "{}")
        yield Score(job, "peak memory", cost.gigabytes, {}, None, MOST_GIGABYTES, "{:.2f} GB")
        most = MOST_SLOWDOWN * rates[0] if len(rates) > 1 else None
        measure = f"time per pixel ({cost.seconds:.0f} s in all)"
        yield Score(job, measure, rates[-1], at_most=most, style="{:.0f} ns")
    _, narrow, wide = (run_python("-c", _DBSCAN, eps).gigabytes for eps in (1, 1, 100))
    job, peers = "`dbscan`, a million points, `eps=100`", {"itself at `eps=1`": narrow}
    yield Score(job, "peak memory", wide, peers, at_most=1.05 * narrow, style="{:.2f} GB")


def footprints(
    data: Path | None, names: list[str] | None = None, side: int = 32768
) -> Iterator[Footprint]:
    """Each method that is not bounded, in a new process, at a quarter of `side` and at `side`."""

    def cost(method: Method, side: int) -> Cost | None:
        (folder := Path(name) / str(side)).mkdir(exist_ok=True)
        command = scenes[side].command(method, folder)
        try:
            return run_python(*MICROGRAPH, *command, "--out", folder / "out")
        except CalledProcessError:
            return None
        finally:
            shutil.rmtree(folder / "out", ignore_errors=True)

    sides = (side // 4, side)
    scenes = {n: particles(n) for n in (256, *sides)}
    with TemporaryDirectory() as name:
        for method in unbounded_methods(names):
            method(*scenes[256].inputs(method), **SETTINGS.get(method.name, {}))  # compiles it
            yield Footprint(f"`{method.name}`", sides, [cost(method, n) for n in sides])


def on_cluster(
    data: Path | None, names: list[str] | None = None, side: int = 4608
) -> Iterator[Score]:
    """Each method on files, with threads and on two worker processes."""
    from distributed import Client, LocalCluster

    def fingerprints(method: Method) -> list[Any]:
        inputs = [open_any(scene.file(part, Path(name))) for part in input_names(method)]
        result = method(*inputs, **SETTINGS.get(method.name, {}))
        return [_fingerprint(output.value) for output in method.outputs(result)]

    scene, methods = particles(side), unbounded_methods(names)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with TemporaryDirectory() as name:
        expected = {method: fingerprints(method) for method in methods}
        with LocalCluster(n_workers=2, **options) as cluster, Client(cluster):
            others = [m.name for m in methods if fingerprints(m) != expected[m]]
    job = f"{len(methods)} methods, {side:,}², on a cluster of two workers"
    measure = " ".join(["methods whose result differs", *others])
    yield Score(job, measure, len(others), at_most=0, style="{}")


def _fingerprint(value: Any) -> Any:
    if isinstance(value, mg.Micrograph):
        blocks = da.asarray(value.data)
        return blocks.map_blocks(_checksum, chunks=(1,) * blocks.ndim, dtype=int).compute().tolist()
    if isinstance(value, pd.DataFrame):
        return value.to_csv()
    return [np.asarray(field).tolist() for field in vars(value).values()]


def _checksum(block: np.ndarray) -> np.ndarray:
    return np.array(zlib.crc32(block.tobytes()), ndmin=block.ndim)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", help="by default all that are not bounded")
    parser.add_argument("--side", type=int, required=True)
    parser.add_argument("--cluster", action="store_true", help="compare results instead")
    options = parser.parse_args()
    print_rows((on_cluster if options.cluster else footprints)(None, options.methods, options.side))
