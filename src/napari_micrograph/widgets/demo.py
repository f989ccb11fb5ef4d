"""The demo's layers in a napari window."""

from typing import Any

import napari

import napari_micrograph as mg
from napari_micrograph.core import InputError
from napari_micrograph.recipes.demo import Demo
from napari_micrograph.recipes.history import Call
from napari_micrograph.widgets.goals import GOALS
from napari_micrograph.widgets.layers_out import drawings
from napari_micrograph.widgets.manifest import PLUGIN
from napari_micrograph.widgets.publish import publish
from napari_micrograph.widgets.tracing import given_layer


def open_demo(demo: Demo) -> None:
    try:
        viewer = napari.Viewer(title="napari-micrograph demo")
    except ImportError as error:
        raise InputError(f"napari cannot open a window; install the 'all' extra. {error}") from None
    add_demo(viewer, demo)
    napari.run()


def add_demo(viewer: Any, demo: Demo) -> Any:
    """Add the image and its edge map, and return the start panel, which is finding the pores."""
    source = viewer.open_sample(PLUGIN, "xray_pores")[0]
    _, panel = viewer.window.add_plugin_dock_widget(PLUGIN, "Start here")
    panel.goal.value = GOALS["Dark pores"]
    blur = Call(mg.gaussian, {}, [given_layer("image", source, demo.image)])
    run = mg.ca_edges.run(mg.gaussian(demo.image))
    (edges,) = drawings(mg.ca_edges, run.result)
    call = Call(mg.ca_edges, run.settings, [blur.main()])
    publish(viewer, mg.ca_edges, run, edges, source, call).visible = False
    panel.run()
    return panel
