"""The demo's layers in a napari window."""

from typing import Any

import napari

from napari_micrograph.core import InputError
from napari_micrograph.recipes.demo import Demo
from napari_micrograph.widgets.layers_out import drawings
from napari_micrograph.widgets.placement import placement_for
from napari_micrograph.widgets.publish import publish


def open_demo(demo: Demo) -> None:
    try:
        viewer = napari.Viewer(title="napari-micrograph demo")
    except ImportError as error:
        raise InputError(f"napari cannot open a window; install the 'all' extra. {error}") from None
    add_demo(viewer, demo)
    napari.run()


def add_demo(viewer: Any, demo: Demo) -> Any:
    """Add the layers, and return the panel that measures them."""
    source = viewer.add_image(demo.image.data, name="X-ray", **placement_for(demo.image))
    for method, run in demo.shown:
        for drawing in drawings(method, run.result):
            layer = publish(viewer, method, run, drawing, source)
            layer.visible = drawing.kind == "shapes"  # the others would hide the pores
    _, panel = viewer.window.add_plugin_dock_widget("napari-micrograph", "Measure objects")
    panel.run()
    return panel
