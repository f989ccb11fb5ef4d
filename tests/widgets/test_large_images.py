import gc
import tempfile
import threading

import dask.array as da
import numpy as np
import pytest
import tifffile
from helpers import spotted

import napari_micrograph as mg
from napari_micrograph.files import images
from napari_micrograph.widgets.pixel_size import PixelSizePanel
from napari_micrograph.widgets.preview import visible_part

PLUGIN = "napari-micrograph"
PLACEMENT = {
    "scale": (500, 200),
    "translate": (30, -4),
    "rotate": 25,
    "shear": [0.1],
    "units": "nm",
}


class Endless:
    """A repeating image of any size that notes what is read from it."""

    dtype, ndim, chunks = np.dtype("u1"), 2, (256, 256)

    def __init__(self, side):
        self.shape, self.size, self.reads = (side, side), side * side, []

    def __array__(self, dtype=None, copy=None):
        return self[:, :]

    def __getitem__(self, index):
        y, x = (np.arange(*cut.indices(self.shape[0])) for cut in index)
        if (
            threading.current_thread() is not threading.main_thread()
        ):  # napari reads on the main one
            self.reads.append((y[0], y[-1], x[0], x[-1]))
        return spotted()[y % 97][:, x % 131]


def look_at(layer, top, left, side):
    """What the canvas does when it draws."""
    corners = [layer.data_to_world(p) for p in ((top, left), (top + side - 1, left + side - 1))]
    layer._update_draw(1, np.array(corners), (side, side))


@pytest.fixture
def previewed(qtbot):
    def previewed(panel):
        preview = panel.preview
        qtbot.waitUntil(
            lambda: not preview.timer.isActive() and not preview.background.job, timeout=60_000
        )
        assert "Preview of" in panel.status.value
        return preview.layer

    return previewed


def test_a_preview_reads_only_the_view_and_follows_camera_and_settings(
    viewer, open_panel, previewed
):
    huge = Endless(100_000)
    source = viewer.add_image(
        [huge, Endless(781)], contrast_limits=(0, 255), scale=(2, 2), translate=(7, 9)
    )
    panel = open_panel("gaussian")
    for top, left, sigma in ((51_200, 25_600, 1), (2560, 7680, 1), (2560, 7680, 3)):
        huge.reads.clear()
        look_at(source, top, left, 512)
        viewer.scene.camera.center = (0, top, left)
        panel.controls["sigma"].value = sigma
        panel.preview_switch.value = True
        layer, halo = previewed(panel), 4 * sigma
        assert huge.reads == [(top - halo, top + 511 + halo, left - halo, left + 511 + halo)]
        around = mg.gaussian(huge[top - 99 : top + 611, left - 99 : left + 611], sigma=sigma)
        np.testing.assert_array_equal(layer.data, around[99:-99, 99:-99])
        np.testing.assert_allclose(layer.data_to_world((0, 0)), source.data_to_world((top, left)))
    panel.preview_switch.value = False
    assert list(viewer.layers) == [source]


def test_a_preview_says_that_its_estimates_are_provisional(
    viewer, open_panel, previewed, press_run
):
    viewer.add_image(
        spotted((3, 97, 131)),
        **PLACEMENT | {"scale": (1, 500, 200), "translate": None, "shear": None},
    )
    panel = open_panel("threshold")
    panel.preview_switch.value = True
    np.testing.assert_array_equal(previewed(panel).data[0], mg.threshold(spotted((3, 97, 131))[1]))
    assert "provisional" in panel.status.value and not panel.preview.timer.isActive()
    press_run(panel)
    assert [layer.data.shape for layer in viewer.layers] == [(3, 97, 131)] * 2


def test_a_large_file_goes_from_opening_to_saving(
    viewer, open_panel, press_run, qtbot, tmp_path, monkeypatch
):
    monkeypatch.setattr(images, "MOST_LOADED_PIXELS", 1000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    image = spotted((200, 2100))
    tifffile.imwrite(tmp_path / "large.tif", image, tile=(128, 128))
    (source,) = viewer.open(tmp_path / "large.tif", plugin=PLUGIN)
    qtbot.waitUntil(lambda: np.array_equal(source.data[1], image[::2, ::2]))
    panel = press_run(press_run(open_panel("threshold")))
    assert viewer.layers[-1].multiscale and len(viewer.layers) == 2
    gc.collect()
    assert len(list(tmp_path.glob("napari-micrograph-*"))) == 1
    press_run(open_panel("cluster_marks", eps=1.5))
    expected = mg.cluster_marks(mg.threshold(image), eps=1.5).clusters
    viewer.layers["large clusters"].save(str(tmp_path / "labels.zarr"), plugin=PLUGIN)
    np.testing.assert_array_equal(mg.open_image(tmp_path / "labels.zarr"), expected)
    assert float(panel.controls["level"].editor.value) == mg.threshold.run(image).estimates["level"]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("image", "a.ome.tif"),
        ("image", "a.zarr"),
        ("labels", "a.ome.tif"),
        ("labels", "a.zarr"),
        ("points", "a.csv"),
        ("shapes", "a.geojson"),
    ],
)
def test_a_saved_layer_comes_back_on_the_same_spot(viewer, tmp_path, kind, name):
    triangle = np.array([[1, 2], [30, 4.5], [9, 40]])
    data, options = {
        "points": (triangle, {"features": {"size_um": [1.5, 2, 3]}}),
        "shapes": ([triangle], {"shape_type": "polygon", "features": {"size_um": [1.5]}}),
    }.get(kind, (spotted(), {}))
    layer = getattr(viewer, f"add_{kind}")(data, **options, **PLACEMENT)
    assert layer.save(str(tmp_path / name), plugin=PLUGIN)
    (back,) = viewer.open(tmp_path / name, plugin=PLUGIN)
    assert (type(back), back.units) == (type(layer), layer.units)
    np.testing.assert_array_equal(back.data, layer.data)
    np.testing.assert_allclose(back.data_to_world((11, 23)), layer.data_to_world((11, 23)))
    if options:
        assert back.features["size_um"].tolist() == options["features"]["size_um"]


def test_measurements_are_saved_from_their_labels(viewer, open_panel, press_run, tmp_path):
    layer = viewer.add_labels(np.array([[0, 3, 3, 7]]))
    press_run(open_panel("measure_objects"))
    layer.save(str(tmp_path / "objects.csv"), plugin=PLUGIN)
    lines = (tmp_path / "objects.csv").read_text("utf-8-sig").splitlines()
    assert [line.split(",")[:2] for line in lines] == [["label", "area_px"], ["3", "2"], ["7", "1"]]


def test_a_region_limits_this_step_and_the_next(viewer, open_panel, press_run):
    viewer.add_image(np.pad(spotted() // 4, ((0, 30), (0, 0)), constant_values=255))
    region = viewer.add_shapes([[[-9, -9], [96.4, 200]]], shape_type="rectangle")
    panel = open_panel("threshold")
    panel.region.value = region
    press_run(panel)
    np.testing.assert_array_equal(viewer.layers[-1].data[:97], mg.threshold(spotted() // 4))
    press_run(open_panel("label_objects"))
    table = press_run(open_panel("measure_objects")).results.outputs["table"]
    expected = mg.measure_objects(mg.label_objects(mg.threshold(spotted() // 4)))
    assert table["touches_border"].tolist() == expected["touches_border"].tolist()


def test_the_pixel_size_comes_from_a_line_or_by_hand(viewer, qtbot):
    other = viewer.add_image(spotted(), name="other", visible=False)
    image, labels = viewer.add_image(spotted()), viewer.add_labels(spotted() // 128)
    panel = PixelSizePanel(viewer)
    qtbot.addWidget(panel.native)
    panel.draw_button.native.click()
    panel.button.native.click()
    assert "Draw a line" in panel.status.value
    panel.line.value.add_lines([[[90, 10], [90, 60]]])
    panel.length.value, panel.unit.value = 200, "nm"
    for _ in range(2):
        panel.button.native.click()
        for layer in (image, labels, panel.line.value):
            assert (list(layer.scale), str(layer.units[0])) == (
                pytest.approx([0.004] * 2),
                "micrometer",
            )
    panel.line.value = None
    panel.button.native.click()
    assert (image.scale[1], other.scale[1]) == pytest.approx((0.2, 1))


def test_the_view_of_a_pyramid_is_not_rounded_up_to_its_chunks(viewer):
    levels = [da.zeros((side, side), "u1", chunks=1024) for side in (8192, 4096)]
    layer = viewer.add_image(levels, contrast_limits=(0, 1), scale=(2, 2))
    viewer.scene.camera.center, viewer.scene.camera.zoom = (0, 2048, 2048), 2
    height, width = np.array(viewer.canvas.size) / 4
    corners = 2048 + np.array([[-height, -width], [height, width]])
    layer._update_draw(0.5, corners, viewer.canvas.size)
    cuts = visible_part(viewer, layer).cuts
    assert [cut.stop - cut.start for cut in cuts.values()] == pytest.approx([height, width], abs=2)
