"""Driving a method's panel in a real window."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import napari
import numpy as np
from qtpy.QtCore import QEventLoop, QThreadPool, QTimer
from scenes import SETTINGS, Scene, input_names

import napari_micrograph as mg
from napari_micrograph.core import Method
from napari_micrograph.widgets.layers_out import drawings
from napari_micrograph.widgets.records import WHOLE_TABLE


def wait(is_busy: Callable[[], object]) -> tuple[float, float]:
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


def rest(seconds: float = 0.5) -> None:
    end = time.perf_counter() + seconds
    wait(lambda: time.perf_counter() < end)


def until_shown(start: Callable[[], None], *signals: Any) -> float:
    """From the click until the layer has its data, before the graphics card paints it."""
    loop, ended = QEventLoop(), []

    def end() -> None:
        ended.append(time.perf_counter())
        loop.quit()

    for signal in signals:
        signal.connect(end)
    began = time.perf_counter()
    start()
    if not ended:
        loop.exec()
    for signal in signals:
        signal.disconnect(end)
    return ended[0] - began


def run_until_shown(panel: Any) -> float:
    seconds = until_shown(panel.run, panel.finished, panel.failed)
    if not panel.call:
        raise mg.InputError(panel.status.value)
    panel.cancel()  # whatever a panel does next, such as applying its new model
    wait(QThreadPool.globalInstance().activeThreadCount)
    return seconds


def new_viewer() -> Any:
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    return viewer


def open_panel(viewer: Any, method: Method) -> Any:
    return viewer.window.add_plugin_dock_widget("napari-micrograph", method.title)[1]


@contextmanager
def panel_on(viewer: Any, method: Method, scene: Scene) -> Iterator[Any]:
    """The method's panel with the scene's layers chosen. The viewer is left empty."""
    choices = [_choice(viewer, name, scene.part(name)) for name in input_names(method)]
    panel = open_panel(viewer, method)
    for picker, choice in zip(panel.inputs.values(), choices, strict=False):
        picker.choose(choice)
    for name, value in SETTINGS.get(method.name, {}).items():
        panel.controls[name].value = value
    try:
        yield panel
    finally:
        viewer.window.remove_dock_widget("all")
        viewer.layers.clear()
        gc.collect()  # layers are cycles


def _choice(viewer: Any, name: str, data: Any) -> Any:
    if isinstance(data, mg.Model):
        return data
    if name == "points":
        return viewer.add_points(data.to_numpy(), size=1)
    if name in ("outlines", "square"):
        (drawing,) = drawings(mg.hulls, data)
        metadata = {WHOLE_TABLE: drawing.whole_table} if drawing.whole_table else {}
        return viewer.add_shapes(drawing.data, **drawing.options, metadata=metadata)
    return (viewer.add_image if name in ("image", "stripes") else viewer.add_labels)(data)
