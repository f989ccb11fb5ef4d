import numpy as np
import pytest
from helpers import assert_same, spotted

import napari_micrograph as mg

SQUARE = np.array([[10, 10], [10, 30], [30, 30], [30, 10]])


@pytest.fixture
def panel(viewer, open_panel):
    panel = open_panel("train_pixel_classifier", steps=2)
    viewer.add_image(spotted(), name="first")
    return panel


def outline(panel, name, shift=0):
    panel.class_name.value = name
    panel.outline.native.click()
    panel.drawn.value.add_polygons(SQUARE + shift)


def test_outlines_train_a_model_that_then_classifies_the_image(viewer, panel, press_run):
    press_run(panel, "Outline")
    outline(panel, "pore")
    outline(panel, "background", 40)
    model = press_run(panel, "0 background, 1 pore").results.outputs["model"]
    assert_same(viewer.layers["first labels"].data, mg.classify_pixels(spotted(), model).labels)
    assert viewer.layers.selection.active is panel.drawn.value


def test_several_images_train_together(viewer, panel, press_run):
    outline(panel, "pore")
    panel.keep.native.click()
    panel.image.value = viewer.add_image(spotted(seed=1), name="second", scale=(1.1, 1.1))
    press_run(panel, "Outline 'second' too")
    outline(panel, "crack")
    assert {"crack", "pore"} <= set(press_run(panel).results.outputs["model"].class_names)
    panel.image.value = viewer.layers["first"]
    assert panel.drawn.value.name == "first outlines"


def test_stop_go_on_and_a_failure_each_leave_a_model(viewer, panel, press_run, qtbot):
    labels = viewer.add_labels(np.uint8(1 + (spotted() > 120)))
    panel.controls["steps"].value = 200
    panel.run()
    qtbot.waitUntil(lambda: panel.results.plot is not None, timeout=60_000)
    assert "model" not in panel.results.outputs  # so the plot is live
    panel.stop.native.click()
    qtbot.waitUntil(lambda: panel.background.job is None, timeout=60_000)
    stopped = panel.results.outputs["model"]
    assert stopped.history[-1, 0] < 200

    panel.controls["steps"].value = 2
    panel.go_on.native.click()
    qtbot.waitUntil(lambda: panel.background.job is None, timeout=60_000)
    model = panel.results.outputs["model"]
    assert_same(model, mg.train_pixel_classifier(spotted(), labels.data, stopped, steps=2))

    labels.data = 0 * labels.data
    assert press_run(panel, "No object is labelled").results.outputs["model"] is model
