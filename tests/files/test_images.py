import errno
import pickle
from pathlib import Path

import dask.array as da
import imagecodecs
import numpy as np
import psutil
import pytest
import tifffile
import yaozarrs
import zarr
from helpers import spotted
from PIL import Image, ImageOps

import napari_micrograph as mg
from napari_micrograph.files.images import read_image_file

GREY = spotted()
RGB = np.dstack([spotted(seed=seed) for seed in range(3)])
FORMATS = pytest.mark.parametrize("name", ["image.ome.tif", "image.ome.zarr"])


def reopened(tmp_path, data, **options):
    tifffile.imwrite(tmp_path / "image.tif", data, **options)
    return mg.open_image(tmp_path / "image.tif")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">"},
        {"bigtiff": True, "tile": (32, 32)},
        {"rowsperstrip": 5, "compression": "lzw", "byteorder": ">"},
    ],
    ids=str,
)
def test_any_tiff_layout_opens_lazily(tmp_path, options):
    image = reopened(tmp_path, GREY * np.uint16(200), **options)
    assert isinstance(image.data, da.Array)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(image)), GREY * np.uint16(200))


def test_a_tiff_gives_the_picture_that_a_person_sees(tmp_path):
    def check(expected, data, **options):
        np.testing.assert_array_equal(reopened(tmp_path, data, **options), expected)

    check(GREY, 255 - GREY, photometric="miniswhite")
    check(GREY > 99, GREY <= 99, photometric="miniswhite")
    check(RGB, np.moveaxis(RGB, -1, 0), photometric="rgb", planarconfig="separate")
    ramp = np.arange(256, dtype="u2") * 257
    check(GREY, 255 - GREY, colormap=[ramp[::-1]] * 3)
    check(np.dstack([GREY, 0 * GREY, 255 - GREY]), GREY, colormap=[ramp, 0 * ramp, ramp[::-1]])
    check(np.full((97, 131, 4), 255), np.dstack([RGB, 0 * GREY]), photometric="rgb")


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".tif", ".png", ".jpg"])
def test_rotated_files_are_upright(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(path := tmp_path / f"image{suffix}", exif=exif)
    with Image.open(path) as picture:
        np.testing.assert_array_equal(mg.open_image(path), ImageOps.exif_transpose(picture))


def test_png_keeps_16_bit_colour_and_a_grey_palette_is_grey(tmp_path):
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(RGB * np.uint16(251)))
    np.testing.assert_array_equal(mg.open_image(tmp_path / "deep.png"), RGB * np.uint16(251))
    indexed = Image.fromarray(255 - GREY).convert("P")
    indexed.putpalette(np.arange(255, -1, -1, dtype="u1").repeat(3).tobytes())
    indexed.save(tmp_path / "indexed.png", dpi=(96, 96))
    np.testing.assert_array_equal(image := mg.open_image(tmp_path / "indexed.png"), GREY)
    assert not image.pixel_size


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"resolution": (72, 72)}, None),
        ({"resolution": (300, 300), "imagej": True, "metadata": {"unit": "inch"}}, None),
        ({"resolution": (37.8, 37.8), "resolutionunit": "centimeter"}, None),
        ({"resolution": (1, 1), "imagej": True, "metadata": {"unit": "pixel"}}, None),
        ({"resolution": (20_000, 20_000), "resolutionunit": "centimeter"}, 0.5),
        ({"resolution": (0.1, 0.1), "imagej": True, "metadata": {"unit": "nm"}}, 0.01),
        ({"ome": True, "metadata": {"PhysicalSizeX": 4, "PhysicalSizeXUnit": "Å"}}, 4e-4),
    ],
)
def test_a_screens_dpi_is_no_calibration(tmp_path, options, size):
    expected = pytest.approx({"Y": size, "X": size}) if size else {}
    assert reopened(tmp_path, GREY, **options).pixel_size == expected


def test_a_zeiss_frame_that_is_not_1024_wide(tmp_path):
    tag = "0\r\n0\r\n0\r\n2.0e-007\r\nAP_PIXEL_SIZE\r\nPixel Size = 200 nm\r\n"
    tag += "AP_WIDTH\r\nWidth = 204.8 µm\r\n"
    image = reopened(
        tmp_path, np.zeros((8, 2048), "u1"), extratags=[(34118, "s", 0, tag.encode("latin-1"))]
    )
    assert image.pixel_size["X"] == pytest.approx(0.1)


def test_an_fei_information_bar_counts_for_nothing(tmp_path):
    tag = (
        "[Scan]\r\nPixelWidth=2e-008\r\nPixelHeight=2e-008\r\n[PrivateFei]\r\nDatabarHeight=20\r\n"
    )
    with_bar = np.pad(GREY // 4, ((0, 20), (0, 0)), constant_values=255)
    image = reopened(tmp_path, with_bar, extratags=[(34682, "s", 0, tag)])
    assert image.pixel_size["X"] == pytest.approx(0.02)
    np.testing.assert_array_equal(
        mg.threshold(image), np.pad(mg.threshold(GREY // 4), ((0, 20), (0, 0)))
    )


def test_a_folder_of_slices_is_in_natural_order(tmp_path):
    for number in (1, 2, 10):
        Image.fromarray(GREY // number).save(tmp_path / f"slice{number}.png")
    (tmp_path / "._slice1.png").write_text("left by macOS")
    stack = mg.open_image(tmp_path)
    assert (stack.axes, stack.is_lazy) == ("ZYX", True)
    np.testing.assert_array_equal(stack, [GREY, GREY // 2, GREY // 10])
    Image.fromarray(GREY[:9]).save(tmp_path / "slice11.png")
    with pytest.raises(ValueError, match=r"slice11\.png is .* unlike the first"):
        np.asarray(mg.open_image(tmp_path))


def test_ome_zarr_0_4(tmp_path):
    axes = [
        {"name": "c", "type": "channel"},
        *({"name": a, "type": "space", "unit": "nanometer"} for a in "yx"),
    ]
    level = {"path": "s0", "coordinateTransformations": [{"type": "scale", "scale": [1, 500, 200]}]}
    group = zarr.open_group(tmp_path / "a.zarr", zarr_format=2)
    group.create_array("s0", data=np.stack([GREY, GREY]))
    group.attrs["multiscales"] = [{"version": "0.4", "axes": axes, "datasets": [level]}]
    image = mg.open_image(tmp_path / "a.zarr")
    assert (image.axes, image.pixel_size) == ("CYX", pytest.approx({"Y": 0.5, "X": 0.2}))
    np.testing.assert_array_equal(image.data[1], GREY)


@FORMATS
@pytest.mark.parametrize(
    ("data", "axes"),
    [
        (RGB, "YXS"),
        (GREY / 7, "YX"),
        (GREY > 99, "YX"),
        (spotted((2, 3, 20, 30)), "ZCYX"),
        (np.arange(90_000).reshape(300, 300), "YX"),
    ],
)
def test_saved_images_come_back_with_their_calibration(tmp_path, name, data, axes):
    sizes = {axis: size for axis, size in zip("ZYX", (3, 0.5, 0.2), strict=True) if axis in axes}
    mg.save_image(mg.Micrograph(data, axes, sizes), tmp_path / name)
    image = mg.open_image(tmp_path / name)
    assert (image.axes, image.pixel_size) == (axes, sizes)
    np.testing.assert_array_equal(image, data)


@FORMATS
@pytest.mark.parametrize("labels", [False, True])
def test_a_lazy_image_is_saved_as_a_pyramid(tmp_path, name, labels):
    data = spotted((150, 2302))
    mg.save_image(da.from_array(data, 333), tmp_path / name, labels=labels)
    levels = read_image_file(tmp_path / name).levels
    assert [level.shape for level in levels] == [(150, 2302), (75, 1151), (38, 576)]
    np.testing.assert_array_equal(levels[0], data)
    halved = data[::2, ::2] if labels else np.rint(data.reshape(75, 2, -1, 2).mean(axis=(1, 3)))
    np.testing.assert_array_equal(levels[1], halved)
    assert [path.name for path in tmp_path.iterdir()] == [name]
    if name.endswith("zarr"):
        yaozarrs.validate_zarr_store(tmp_path / name)


@FORMATS
def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, name):
    def full_disk(block):
        raise OSError(errno.ENOSPC, "No space left on device")

    mg.save_image(GREY, tmp_path / name)
    with pytest.raises(ValueError, match="exists already"):
        mg.save_image(0 * GREY, tmp_path / name)
    with pytest.raises(OSError, match="No space left"):
        mg.save_image(
            da.from_array(GREY).map_blocks(full_disk, meta=GREY[:0, :0]),
            tmp_path / name,
            overwrite=True,
        )
    assert [path.name for path in tmp_path.iterdir()] == [name]
    np.testing.assert_array_equal(mg.open_image(tmp_path / name), GREY)


@pytest.mark.parametrize(
    "options",
    [{}, {"imagej": True}, {"ome": True}, {"tile": (32, 32), "compression": "zlib"}],
    ids=str,
)
@pytest.mark.parametrize("kept", [0, 0.3, 0.8])
def test_a_truncated_stack_is_refused(tmp_path, options, kept):
    tifffile.imwrite(path := tmp_path / "stack.tif", spotted((6, 64, 64)), **options)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match=r"stack\.tif.*cut short"):
        mg.open_image(path)


def test_unsupported_and_oversized_files_say_what_to_do(tmp_path, monkeypatch):
    (tmp_path / "image.czi").write_text("?")
    with pytest.raises(ValueError, match="Convert it to TIFF"):
        mg.open_image(tmp_path / "image.czi")
    Image.fromarray(GREY).save(tmp_path / "huge.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 500)
    with pytest.raises(ValueError, match="more than 1,000 pixels"):
        mg.open_image(tmp_path / "huge.png")


def test_files_of_version_1_open():
    kept = Path(__file__).parent / "version-1"
    for name in ("labels.ome.tif", "labels.ome.zarr"):
        labels = mg.open_image(kept / name)
        assert (labels.pixel_size, labels.region.area) == ({"Y": 0.5, "X": 0.2}, 14 * 16)
        assert mg.measure_objects(labels)["area_um2"].item() == pytest.approx(10)
    outlines = mg.open_outlines(kept / "outlines.geojson")
    np.testing.assert_array_equal(mg.fill_outlines(outlines, labels), labels)
    assert mg.hulls(mg.open_points(kept / "points.csv"))["area_um2"].item() == pytest.approx(10)


def test_a_replaced_file_is_not_read_with_the_old_layout(tmp_path):
    image = reopened(tmp_path, GREY)
    mg.save_image(RGB, tmp_path / "image.tif", overwrite=True)
    with pytest.raises(ValueError, match="has been replaced"):
        np.asarray(image)


def test_the_levels_of_a_tiff_join_up_across_its_parts(tmp_path):
    data = np.random.default_rng(0).integers(0, 255, (2, 1029, 4099), np.uint8)
    mg.save_image(data, tmp_path / "wide.tif", labels=True)
    with tifffile.TiffFile(tmp_path / "wide.tif") as tiff:
        levels = [level.asarray() for level in tiff.series[0].levels]
    assert len(levels) == 4
    for number, level in enumerate(levels):
        np.testing.assert_array_equal(level, data[:, :: 2**number, :: 2**number])


def test_reading_leaves_no_file_open(tmp_path):
    """On Windows, an open file can be neither replaced nor deleted."""
    mg.save_image(np.ones((600, 600), np.uint8), tmp_path / "tiled.tif")
    image = mg.open_image(tmp_path / "tiled.tif")
    assert np.asarray(image).all()
    assert not [file for file in psutil.Process().open_files() if file.path.endswith("tiled.tif")]
