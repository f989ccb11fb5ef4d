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
import napari
import numpy as np
from images import picture
from qtpy.QtCore import QEventLoop, QThreadPool, QTimer
from rows import Score, warm_seconds

import napari_micrograph as mg

_TIMED = (mg.gaussian, mg.threshold, mg.mark_spots, mg.canny, mg.label_objects, mg.measure_objects)
_PREVIEWED = (mg.gaussian, mg.adaptive_threshold, mg.frangi, mg.mark_spots)
_RATIO, _SECONDS = "{:.2f}x", "{:.3f} s"


def _wait(is_busy: Callable[[], object]) -> tuple[float, float]:
    """Run the window until the work is done: the seconds in all, and its longest stall."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=1), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if not is_busy():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    return ticks[-1] - ticks[0], float(np.diff(ticks).max())


def _rest(seconds: float = 0.5) -> None:
    end = time.perf_counter() + seconds
    _wait(lambda: time.perf_counter() < end)


def _open(viewer: Any, method: Any) -> Any:
    return viewer.window.add_plugin_dock_widget("napari-micrograph", method.title)[1]


def _until_shown(start: Callable[[], None], shown: Any) -> float:
    """From the click until the layer has its data, before the graphics card paints it."""
    _rest()
    loop, ended = QEventLoop(), []

    def end() -> None:
        ended.append(time.perf_counter())
        loop.quit()

    shown.connect(end)
    began = time.perf_counter()
    start()
    loop.exec()
    shown.disconnect(end)
    return ended[0] - began


def _alone(function: Callable[[], object]) -> float:
    """Like the widget, after a rest and with the last result kept, so that memory is as cold."""
    times, kept = [], [function()]
    for _ in range(3):
        _rest()
        began = time.perf_counter()
        kept[0] = function()
        times.append(time.perf_counter() - began)
    return median(times)


def _by_hand(layers: list[Any], alone: float) -> dict[str, float]:
    """The least that any widget needs: the function, and napari taking its result."""
    times = warm_seconds(*(partial(setattr, x, "data", x.data) for x in layers), budget=0.5)
    return {"function, then `layer.data =`": 1 + sum(times) / alone} if layers else {}


def _viewer() -> Any:
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    return viewer


def _overhead(method: Any, image: np.ndarray) -> Iterator[Score]:
    viewer, data = _viewer(), image
    viewer.add_image(image)
    if method in (mg.label_objects, mg.measure_objects):
        for earlier in (mg.threshold, mg.label_objects)[: 1 + (method is mg.measure_objects)]:
            panel = _open(viewer, earlier)
            panel.run()
            _wait(lambda: panel.background.job)  # noqa: B023
        data = viewer.layers[-1].data
    inputs = (data, image) if method is mg.measure_objects else (data,)
    alone = _alone(lambda: method(*inputs))
    panel = _open(viewer, method)
    _, *again = (_until_shown(panel.run, panel.finished) for _ in range(4))
    job = f"`{method.name}`, 8192², {1000 * alone:,.0f} ms"
    peers = _by_hand([*panel.shown.values()], alone)
    yield Score(job, "widget over function", median(again) / alone, peers, None, 1.2, _RATIO)
    viewer.close()


def _preview(method: Any, image: np.ndarray) -> Iterator[Score]:
    viewer = _viewer()
    levels = [da.tile(da.from_array(image[::n, ::n], 1024), (24, 24)) for n in 2 ** np.arange(7)]
    viewer.add_image(levels, contrast_limits=(0, 255))
    panel = _open(viewer, method)
    _rest()
    viewer.scene.camera.zoom = np.sqrt(np.prod(viewer.canvas.size)) / 1024
    panel.preview_switch.value = True
    _rest()
    _wait(lambda: panel.preview.background.job)
    preview = panel.preview
    times = [_until_shown(preview.update, preview.shown) for _ in range(5)]
    crop = np.ascontiguousarray(image[tuple(map(slice, preview.layer.data.shape))])
    alone = _alone(lambda: method(crop))
    job = f"`{method.name}`, {crop.size / 1e6:.1f} MP of 98,304², {1000 * alone:,.1f} ms"
    peers = _by_hand([preview.layer], alone)
    yield Score(job, "preview over function", median(times) / alone, peers, None, 5, _RATIO)
    viewer.close()


def _cancel(image: np.ndarray) -> Iterator[Score]:
    viewer, slowest = _viewer(), 0.0
    viewer.add_image(image)
    methods = (mg.segment_blobs, mg.cut_cluster_classify, mg.agent_marks, mg.striped_areas)
    for method in methods:
        method(image[:1024, :1024])
        panel = _open(viewer, method)
        for delay in (0.3, 1.5):
            panel.run()
            _rest(delay)
            panel.cancel()
            slowest = max(slowest, _wait(QThreadPool.globalInstance().activeThreadCount)[0])
    job = f"Cancel, the slowest of {len(methods)} heavy methods, 8192²"
    yield Score(job, "until work stops", slowest, at_most=1, style=_SECONDS)
    viewer.close()


def _first_use() -> None:
    """Print the seconds to open the first panel, and the longest stall while it compiles."""
    viewer = _viewer()
    viewer.add_image(picture()[:512, :512])
    began = time.perf_counter()
    panel = _open(viewer, mg.mark_spots)
    opened = time.perf_counter() - began
    _rest()
    panel.run()
    print(opened, _wait(lambda: panel.background.job)[1])


def scores(data: Path | None) -> Iterator[Score]:
    image = picture()
    large = np.tile(image, (2, 2))
    for method in _TIMED:
        yield from _overhead(method, large)
    for method in _PREVIEWED:
        yield from _preview(method, image)
    yield from _cancel(large)
    with TemporaryDirectory() as cache:
        fresh = os.environ | {"NUMBA_CACHE_DIR": cache}
        opened, stall = subprocess.check_output([sys.executable, __file__], env=fresh).split()[-2:]
    yield Score(
        "The first panel of a napari process", "time to open", float(opened), style=_SECONDS
    )
    yield Score("A first run, which compiles", "longest stall", float(stall), style=_SECONDS)


if __name__ == "__main__":
    _first_use()
