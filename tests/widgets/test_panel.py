import gc
import threading
import weakref

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from helpers import disc, spotted
from qtpy.QtCore import QThreadPool
from qtpy.QtWidgets import QFileDialog, QWidget

import napari_micrograph as mg
from napari_micrograph.widgets import layers_out


def test_running_again_updates_the_result(viewer, open_panel, press_run):
    viewer.add_image(spotted())
    panel = press_run(open_panel("gaussian"))
    panel.controls["sigma"].value = 4
    press_run(panel)
    assert len(viewer.layers) == 2
    np.testing.assert_array_equal(viewer.layers[1].data, mg.gaussian(spotted(), sigma=4))


def test_painted_labels_are_never_overwritten(viewer, open_panel, press_run):
    viewer.add_image(spotted())
    panel = press_run(open_panel("threshold"))
    viewer.layers[1].paint((5, 5), 9)
    press_run(press_run(panel))
    assert len(viewer.layers) == 3
    assert (viewer.layers[1].data[5, 5], viewer.layers[2].data.max()) == (9, 1)


@pytest.mark.parametrize("edit", ["remove", "annotate"])
def test_edited_shapes_are_never_overwritten(viewer, open_panel, press_run, edit):
    viewer.add_labels(mg.label_objects(spotted() > 120))
    panel = press_run(open_panel("hulls"))
    shapes = viewer.layers[1]
    if edit == "remove":
        shapes.selected_data = {0}
        shapes.remove_selected()
    else:
        shapes.features = shapes.features.assign(note="mine")
    press_run(panel)
    assert len(viewer.layers) == 3


def test_the_estimate_is_shown_and_can_be_taken_over(viewer, open_panel, press_run):
    image = spotted() * 1e-5
    viewer.add_image(image)
    panel = press_run(open_panel("threshold"))
    control, level = panel.controls["level"], mg.threshold.run(image).estimates["level"]
    assert control.value is None
    assert viewer.layers[1].metadata["micrograph"]["estimates"] == {"level": level}
    control.auto.value = False
    assert control.value == pytest.approx(level, rel=1e-5)
    assert panel.results.plot.figure.axes


def test_errors_are_plain_messages(viewer, open_panel, press_run):
    panel = press_run(open_panel("hulls"), "Add a layer to use as 'clustered': Points or Labels.")
    viewer.add_points([[0, 0]])
    press_run(panel, "Run dbscan on them first.")
    assert len(viewer.layers) == 1


@pytest.mark.parametrize("how", ["button", "delete the source", "close"])
def test_stopping_a_run_keeps_the_earlier_result(viewer, open_panel, press_run, qtbot, how):
    source = viewer.add_image(spotted())
    panel, dock = press_run(open_panel("sobel")), QWidget()
    qtbot.addWidget(dock)
    panel.native.setParent(dock)
    result = viewer.layers[1]
    earlier, started, release, reads = result.data, threading.Event(), threading.Event(), []

    def held_up(block):
        if threading.current_thread() is not threading.main_thread() and panel.background.job:
            started.set()
            release.wait(30)
        reads.append(1)
        return block

    source.data = da.from_array(spotted((400, 400)), 20).map_blocks(held_up, dtype="u1")
    reads.clear()
    panel.run()
    assert started.wait(30)
    qtbot.waitUntil(lambda: panel.button.text == "Cancel")
    {
        "button": panel.button.native.click,
        "delete the source": lambda: viewer.layers.remove(source),
        "close": lambda: panel.native.setParent(None),
    }[how]()
    release.set()
    qtbot.waitUntil(lambda: not QThreadPool.globalInstance().activeThreadCount(), timeout=30_000)
    qtbot.wait(20)
    assert (panel.status.value, panel.button.text) == ("Cancelled.", "Run")
    assert result.data is earlier and len(reads) < 100
    panel.native.setParent(None)


def test_measurements_are_linked_to_the_labels(
    viewer, open_panel, press_run, tmp_path, monkeypatch
):
    labels = np.zeros((40, 40), int)
    labels[:10, :10], labels[20:24, 30:35] = 2, 5
    notes = {"index": [5], "note": ["mine"]}
    layer = viewer.add_labels(labels, scale=(500, 200), units="nm", features=notes)
    panel = press_run(open_panel("measure_objects"))
    assert layer.features.loc[2, ["area_px", "area_um2"]].tolist() == pytest.approx([100, 10])
    assert layer.features.loc[5, "note"] == "mine"
    panel.results.table.selectRow(1)
    assert layer.selected_label == 5
    assert viewer.scene.camera.center[1:] == pytest.approx((21.5 * 500, 32 * 200))
    layer.selected_label = 2
    assert panel.results.table.currentIndex().row() == 0
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "t.csv"), ""))
    panel.results._buttons["table"].click()
    assert pd.read_csv(tmp_path / "t.csv")["area_px"].tolist() == [100, 20]


def test_a_scale_without_a_unit_is_not_called_micrometres(viewer, open_panel, press_run):
    viewer.add_labels(np.ones((10, 10), int), scale=(2, 2))
    table = press_run(open_panel("measure_objects")).results.outputs["table"]
    assert table["area_units2"].item() == 400 and "area_um2" not in table


def test_axis_labels_tell_time_from_depth(viewer, open_panel, press_run):
    blobs = np.stack([disc(3)] * 2).astype(int)
    for labels, count in ((("time", "y", "x"), 2), (None, 1)):
        viewer.layers.clear()
        viewer.add_labels(blobs, axis_labels=labels)
        press_run(open_panel("label_objects"))
        assert viewer.layers[1].data.max() == count


def test_a_pyramid_gives_a_result_at_full_size(viewer, open_panel, press_run):
    image = spotted((256, 256))
    viewer.add_image([image, image[::2, ::2], image[::4, ::4]])
    press_run(open_panel("sobel"))
    np.testing.assert_array_equal(viewer.layers[1].data, mg.sobel(image))


def test_shapes_on_another_grid_are_mapped_through_the_world(viewer, open_panel, press_run):
    viewer.add_image(np.zeros((50, 50)), scale=(2, 2), translate=(10, 10), units="um")
    box = np.array([[19, 19], [39, 59]]) * 1000
    viewer.add_shapes([box], shape_type="rectangle", units="nm")
    press_run(open_panel("fill_outlines"))
    np.testing.assert_array_equal(np.argwhere(viewer.layers[-1].data)[[0, -1]], [[5, 5], [14, 24]])


def test_holes_survive_the_way_through_a_shapes_layer(viewer, open_panel, press_run):
    plate = np.ones((30, 50), int)
    plate[8:20, 8:20] = plate[8:20, 30:42] = 0
    viewer.add_image(plate)
    viewer.add_labels(plate)
    press_run(open_panel("hulls", holes=True, max_edge=1))
    press_run(open_panel("fill_outlines"))
    np.testing.assert_array_equal(viewer.layers[-1].data, plate)


def test_what_is_not_drawn_is_still_in_the_table_and_the_next_step(
    viewer, open_panel, press_run, monkeypatch
):
    monkeypatch.setattr(layers_out, "MOST_SHAPES", 3)
    viewer.add_image(spotted())
    count = viewer.add_labels(mg.label_objects(spotted() > 120)).data.max()
    panel = press_run(open_panel("hulls"), f"Only the largest 3 of {count} outlines are drawn")
    assert (viewer.layers[-1].nshapes, len(panel.results.outputs["table"])) == (3, count)
    press_run(open_panel("fill_outlines"))
    assert len(np.unique(viewer.layers[-1].data)) == count + 1


def test_a_deleted_result_is_freed(viewer, open_panel, press_run):
    viewer.add_labels(mg.label_objects(spotted() > 120))
    press_run(open_panel("label_objects"))
    press_run(open_panel("measure_objects"))
    result = weakref.ref(viewer.layers.pop().data)
    viewer.layers.selection.active = viewer.layers[0]  # napari remembers the last one
    gc.collect()
    assert result() is None
