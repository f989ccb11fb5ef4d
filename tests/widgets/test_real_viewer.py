"""These open napari's window, so they need a display."""

import napari
import numpy as np
import pytest

import napari_micrograph as mg
from napari_micrograph.recipes.demo import run_demo
from napari_micrograph.widgets.demo import add_demo
from napari_micrograph.widgets.manifest import manifest


@pytest.fixture
def viewer(qtbot):
    viewer = napari.Viewer()
    yield viewer
    viewer.close()


def test_the_whole_chain_through_the_widgets(viewer, press_run):
    def step(title, **settings):
        _, panel = viewer.window.add_plugin_dock_widget("napari-micrograph", title)
        for name, value in settings.items():
            panel.controls[name].value = value
        return press_run(panel), viewer.layers[-1]

    _, truth = viewer.open_sample("napari-micrograph", "xray_pores")
    step("Gaussian blur")
    edge_panel, edge_map = step("Cellular automaton edges")
    assert type(edge_map).__name__ == "Image"
    edge_panel.controls["marks"].value = True
    press_run(edge_panel)
    cluster_panel, points = step("Cluster marks (DBSCAN)")
    assert cluster_panel.results.plot.isVisible()
    clustered = points.features["cluster"] > 0
    assert len(np.unique(points.face_color[clustered], axis=0)) > 30
    _, shapes = step("Outline clusters (hulls)", max_edge=12)
    _, labels = step("Fill outlines")
    table = step("Measure objects")[0].results.outputs["table"]

    assert shapes.nshapes == len(table) == points.features["cluster"][clustered].nunique()
    assert mg.object_f1(labels.data, truth.data) > 0.7
    np.testing.assert_allclose(table["area_um2"], 2500 * table["area_px"])
    assert np.ptp(viewer.screenshot(flash=False)[..., :3]) > 100


def test_the_demo_shows_each_stage(viewer, qtbot):
    panel = add_demo(viewer, run_demo())
    qtbot.waitUntil(lambda: "60 rows" in panel.steps.panels["objects"].status.value, timeout=60_000)
    kinds = [type(layer).__name__ for layer in viewer.layers]
    assert kinds == ["Image", "Labels", "Image", "Labels", "Labels", "Points", "Shapes", "Labels"]


def test_every_sample_opens(viewer):
    for sample in manifest()["contributions"]["sample_data"]:
        if "(download)" not in sample["display_name"]:  # those are tested with a local server
            viewer.layers.clear()
            assert viewer.open_sample("napari-micrograph", sample["key"])
