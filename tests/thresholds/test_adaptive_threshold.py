import numpy as np
import pytest
from helpers import spotted
from numpy.lib.stride_tricks import sliding_window_view
from skimage import data, filters

import napari_micrograph as mg
from napari_micrograph.thresholds.local_levels import SLIDING_METHODS

PICTURE = data.camera()[100:220, 150:300].copy()
PICTURE[0, :2] = 0, 255


def windows(image, width):
    return sliding_window_view(np.pad(image / 1.0, width // 2, "reflect"), (width, width))


def phansalkar(image, width):
    mean, deviation = (f(windows(image / 255, width), axis=(2, 3)) for f in (np.mean, np.std))
    return 255 * mean * (1 + 2 * np.exp(-10 * mean) + 0.25 * (deviation / 0.5 - 1))


REFERENCES = {
    "sauvola": filters.threshold_sauvola,
    "niblack": filters.threshold_niblack,
    "mean": lambda image, width: filters.threshold_local(image, width, "mean"),
    "median": lambda image, width: filters.threshold_local(image, width, "median"),
    "otsu": lambda image, width: filters.rank.otsu(image, np.ones((width, width))),
    "phansalkar": phansalkar,
    "bernsen": lambda image, width: (
        sum(f(windows(image, width), (2, 3)) for f in (np.min, np.max)) / 2
    ),
}


@pytest.mark.parametrize("method", SLIDING_METHODS)
@pytest.mark.parametrize("width", [7, 21])
@pytest.mark.parametrize(("dtype", "gain"), [("u1", 1), ("u2", 16), ("f4", 0.5)])
def test_the_published_forms_match_their_references(method, width, dtype, gain):
    levels = REFERENCES[method](PICTURE, width)
    image = PICTURE.astype(dtype) * gain
    mask = mg.adaptive_threshold(
        image, method=method, window=width, noise=0, limits=(0, 255 * gain)
    )
    tied = np.isclose(PICTURE, levels, rtol=0, atol=1e-3) & (method not in ("otsu", "median"))
    wrong = (mask != (levels < PICTURE)) & ~tied
    assert wrong.mean() <= (0.001 if method == "otsu" else 0)  # two cuts can be equally good


def test_the_default_is_scikit_images_sauvola():
    page = data.page()
    np.testing.assert_array_equal(
        mg.adaptive_threshold(page), page > filters.threshold_sauvola(page)
    )


def lit_unevenly(sign):
    """Discs in the top half only, so that many windows hold just background."""
    y, x = np.indices((200, 400))
    truth = (np.hypot(y % 40 - 20, x % 40 - 20) < 8) & (y < 80)
    noise = np.random.default_rng(0).normal(0, 4, truth.shape)
    return (80 + x / 4 + 60 * sign * truth + noise).astype(np.uint8), truth


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("method", "mode"),
    [
        *((m, "sliding") for m in ("otsu", "mean", "median", "niblack", "bernsen")),
        *((m, "tiled") for m in ("otsu", "mean", "bernsen", "mixture", "isodata", "minimum")),
    ],
)
def test_objects_are_found_and_background_is_not_split(method, mode, sign):
    image, truth = lit_unevenly(sign)
    objects = mg.adaptive_threshold(image, method=method, mode=mode, window=41) == (sign > 0)
    assert objects[truth].mean() > 0.97
    assert objects[~truth].mean() < 0.003


@pytest.mark.parametrize("method", ["sauvola", "phansalkar"])
def test_bright_objects_mirror_dark_ones(method):
    dark = mg.adaptive_threshold(PICTURE, method=method)
    assert (
        np.mean(mg.adaptive_threshold(255 - PICTURE, method=method, objects="bright") != dark)
        > 0.999
    )


@pytest.mark.parametrize("method", ["otsu", "bernsen"])
def test_missing_pixels_are_like_the_border(method):
    image, settings = spotted().astype(float), {"noise": 4, "limits": (0, 255), "objects": "bright"}
    framed = np.pad(image, 30, constant_values=np.nan)
    np.testing.assert_array_equal(
        mg.adaptive_threshold(framed, method=method, **settings),
        np.pad(mg.adaptive_threshold(image, method=method, **settings), 30),
    )


@pytest.mark.parametrize(
    ("settings", "message"), [({"method": "li"}, "'tiled'"), ({"limits": (9, 1)}, "must rise")]
)
def test_impossible_settings_name_the_cure(settings, message):
    with pytest.raises(mg.InputError, match=message):
        mg.adaptive_threshold(PICTURE, **settings)
