"""What the widgets add to their functions, in a real window."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import dask.array as da
import numpy as np
from images import picture
from qtpy.QtCore import QThreadPool
from rows import Score, warm_seconds
from scenes import SETTINGS, Scene, unbounded_methods
from sweep import scene_of
from window import new_viewer, open_panel, panel_on, rest, run_until_shown, until_shown, wait

import napari_micrograph as mg
from napari_micrograph.core import Method
from napari_micrograph.widgets.layers_in import is_raster

_PREVIEWED = (mg.gaussian, mg.adaptive_threshold, mg.frangi, mg.mark_spots)
_RATIO, _SECONDS = "{:.2f}x", "{:.3f} s"


def _timed(run: Callable[[], float]) -> list[float]:
    """Up to four times, each after a rest, so that memory is as cold as for a user."""
    times: list[float] = []
    while len(times) < 4 and sum(times) < 3:
        rest(0.3)
        times.append(run())
    return times


def _alone(function: Callable[[], object]) -> float:
    """With the last result kept, as a layer would keep it."""
    kept = [None]

    def run() -> float:
        began = time.perf_counter()
        kept[0] = function()
        return time.perf_counter() - began

    return median(_timed(run)[-3:])


def _by_hand(layers: list[Any], alone: float) -> dict[str, float]:
    """The least that any widget needs: the function, and napari taking its result."""
    times = warm_seconds(*(partial(setattr, x, "data", x.data) for x in layers), budget=0.5)
    return {"function, then `layer.data =`": 1 + sum(times) / alone} if layers else {}


def _overhead(viewer: Any, method: Method, scene: Scene, small: Scene) -> Iterator[Score]:
    call, inputs = partial(method, **SETTINGS.get(method.name, {})), scene.inputs(method)
    call(*small.inputs(method))
    alone = _alone(lambda: call(*inputs))
    with panel_on(viewer, method, scene) as panel:
        times = _timed(partial(run_until_shown, panel))
        rasters = [x for x in panel.shown.values() if is_raster(x)]
        peers = _by_hand(rasters, alone)
    job, ratio = f"`{method.name}`, 8192², {1000 * alone:,.0f} ms", median(times[-3:]) / alone
    yield Score(job, "widget over function", ratio, peers, None, 1.2, _RATIO)


def _preview(method: Any, image: np.ndarray) -> Iterator[Score]:
    viewer = new_viewer()
    levels = [da.tile(da.from_array(image[::n, ::n], 1024), (24, 24)) for n in 2 ** np.arange(7)]
    viewer.add_image(levels, contrast_limits=(0, 255))
    panel = open_panel(viewer, method)
    rest()
    viewer.scene.camera.zoom = np.sqrt(np.prod(viewer.canvas.size)) / 1024
    panel.preview_switch.value = True
    rest()
    wait(lambda: panel.preview.background.job)
    preview = panel.preview
    times = _timed(partial(until_shown, preview.update, preview.shown))
    crop = np.ascontiguousarray(image[tuple(map(slice, preview.layer.data.shape))])
    alone = _alone(lambda: method(crop))
    job = f"`{method.name}`, {crop.size / 1e6:.1f} MP of 98,304², {1000 * alone:,.1f} ms"
    peers = _by_hand([preview.layer], alone)
    yield Score(job, "preview over function", median(times) / alone, peers, None, 5, _RATIO)
    viewer.close()


def _cancel(viewer: Any, method: Method, scene: Scene) -> float:
    """The longest wait for the work to stop, when Cancel is pressed early and later."""
    waits = [0.0]
    with panel_on(viewer, method, scene) as panel:
        for delay in (0.1, 1.5):
            panel.run()
            end = time.perf_counter() + delay
            wait(lambda: panel.background.job and time.perf_counter() < end)  # noqa: B023
            if not panel.background.job:
                break
            panel.cancel()
            waits.append(wait(QThreadPool.globalInstance().activeThreadCount)[0])
    return max(waits)


def every_method(names: list[str] | None = None) -> Iterator[Score]:
    viewer, scene, small, waits = new_viewer(), scene_of(8192), scene_of(256), {}
    for method in unbounded_methods(names):
        yield from _overhead(viewer, method, scene, small)
        waits[method.name] = _cancel(viewer, method, scene)
    viewer.close()
    for name in sorted(waits, key=waits.__getitem__, reverse=True)[:3]:
        job = f"Cancel `{name}`, 8192², among the three slowest to stop"
        yield Score(job, "until work stops", waits[name], at_most=1, style=_SECONDS)


def _first_use() -> None:
    """Print the seconds to open the first panel, and the longest stall while it compiles."""
    viewer = new_viewer()
    viewer.add_image(picture()[:512, :512])
    began = time.perf_counter()
    panel = open_panel(viewer, mg.mark_spots)
    opened = time.perf_counter() - began
    rest()
    panel.run()
    print(opened, wait(lambda: panel.background.job)[1])


def scores(data: Path | None) -> Iterator[Score]:
    yield from every_method()
    image = picture()
    for method in _PREVIEWED:
        yield from _preview(method, image)
    with TemporaryDirectory() as cache:
        fresh = os.environ | {"NUMBA_CACHE_DIR": cache}
        opened, stall = subprocess.check_output([sys.executable, __file__], env=fresh).split()[-2:]
    yield Score(
        "The first panel of a napari process", "time to open", float(opened), style=_SECONDS
    )
    yield Score("A first run, which compiles", "longest stall", float(stall), style=_SECONDS)


if __name__ == "__main__":
    _first_use()
