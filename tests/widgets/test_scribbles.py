"""The scribble widget, used as a person would use it."""

import numpy as np
import pytest
from napari import layers

TRUTH = np.tile(1 + (np.arange(60) >= 30), (40, 1))
IMAGE = TRUTH + np.random.default_rng(0).normal(0, 0.05, TRUTH.shape)


@pytest.fixture
def panel(viewer, open_panel):
    viewer.add_image(IMAGE, name="steel", scale=(2, 2))
    return open_panel("particle_competition")


def paint_two_classes(viewer, panel):
    for x in (8, 50):
        panel.paint.native.click()
        layer = viewer.layers.selection.active
        for y in (10, 30):
            layer.paint((y, x), layer.selected_label)
    return layer


def test_from_a_bare_image_to_labels(viewer, panel, press_run):
    press_run(panel, expect="Paint a new class")
    panel.paint.native.click()
    press_run(panel, expect="no strokes")
    scribbles = paint_two_classes(viewer, panel)
    press_run(panel)
    assert (viewer.layers["steel labels"].data == TRUTH).mean() > 0.98
    assert not viewer.layers["steel confidence"].visible
    assert viewer.layers[-1] is viewer.layers.selection.active is panel.scribbles.value is scribbles
    assert (scribbles.mode, *scribbles.scale) == ("paint", 2, 2)
    assert panel.results.plot.figure.axes[0].patches and "model" in panel.results.outputs


def test_live_follows_each_stroke(viewer, panel, qtbot):
    scribbles = paint_two_classes(viewer, panel)
    panel.live.value = True
    qtbot.waitUntil(lambda: "steel labels" in viewer.layers, timeout=60_000)
    (features,) = panel._features.values()
    scribbles.paint((20, 20), 5)
    qtbot.waitUntil(lambda: viewer.layers["steel labels"].data[20, 20] == 5, timeout=60_000)
    assert len(viewer.layers) == 4
    assert next(iter(panel._features.values())) is features


def test_the_replay_lies_along_the_time_slider(viewer, panel, press_run):
    scribbles = paint_two_classes(viewer, panel)
    panel.controls["replay"].value = True
    press_run(panel)
    replay = viewer.layers["steel replay"]
    assert viewer.dims.nsteps[0] == len(replay.data) > 10 and viewer.dims.current_step[0] == 0
    np.testing.assert_array_equal(replay.data[0], scribbles.data)
    assert replay.visible and not viewer.layers["steel labels"].visible


@pytest.mark.parametrize("kind", [layers.Shapes, layers.Points])
def test_shapes_and_points_on_another_grid_get_a_class_per_colour(kind, viewer, panel, press_run):
    layer = viewer.add_layer(kind())
    for x in (16, 100):
        panel.paint.native.click()
        (layer.add_paths if kind is layers.Shapes else layer.add)(np.array([[20, x], [60, x]]))
    press_run(panel)
    assert (viewer.layers["steel labels"].data == TRUTH).mean() > 0.98


def test_a_huge_image_gets_shapes_and_channels_share_one_plane(viewer, open_panel):
    panel = open_panel("particle_competition")
    level = np.broadcast_to(np.uint8(0), (20_000, 20_000))
    viewer.add_image([level, level[::100, ::100]], contrast_limits=(0, 1))
    panel.paint.native.click()
    assert isinstance(panel.scribbles.value, layers.Shapes)
    panel.inputs["image"].value = viewer.add_image(np.zeros((5, 8, 9)), axis_labels=list("cyx"))
    panel.paint.native.click()
    assert panel.scribbles.value.data.shape == (8, 9)
