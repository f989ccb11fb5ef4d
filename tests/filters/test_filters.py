import numpy as np
import pytest
from helpers import spotted
from scipy import ndimage

import napari_micrograph as mg
from napari_micrograph.filters.gaussian import smoothed

TYPES = ["u1", "i1", "u2", ">u2", "i2", "i4", "u8", "f2", "f4", "f8", "?"]


@pytest.mark.parametrize("dtype", TYPES)
def test_sobel_matches_scipy(dtype):
    image = spotted().astype(dtype)
    expected = np.hypot(*(ndimage.sobel(image.astype(float), axis) for axis in (0, 1)))
    result = mg.sobel(image)
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, expected, rtol=1e-6)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("sigma", [0.5, 3, 40])
def test_gaussian_matches_scipy(dtype, sigma):
    image = spotted().astype(dtype)
    result = mg.gaussian(image, sigma=sigma)
    assert result.dtype == np.float32
    np.testing.assert_allclose(
        result, ndimage.gaussian_filter(image.astype(float), sigma), atol=1e-3
    )


def test_gaussian_leaves_missing_pixels_out():
    image = np.full((20, 20), 7.0)
    image[3:9, 4], image[15, 15] = np.nan, np.inf
    np.testing.assert_allclose(mg.gaussian(image), np.where(np.isfinite(image), 7, np.nan), 1e-6)


def test_sobel_is_unknown_only_beside_a_missing_pixel():
    image = np.ones((7, 7))
    image[3, 3] = np.inf
    np.testing.assert_array_equal(np.isnan(mg.sobel(image)), ndimage.maximum_filter(image, 3) > 1)


def test_gaussian_keeps_colour_and_drops_alpha():
    rgba = np.dstack([spotted(seed=seed) for seed in range(3)] + [np.full((97, 131), 255, "u1")])
    result = mg.gaussian(rgba)
    assert result.shape == (97, 131, 3)
    np.testing.assert_allclose(result[..., 1], mg.gaussian(rgba[..., 1]), atol=1e-3)


@pytest.mark.parametrize("sigma", [0.7, 1.5, 3])
def test_a_gap_leaves_the_blur_beyond_its_reach_unchanged_to_the_last_bit(sigma):
    image = spotted().astype(np.float32)
    holed = image.copy()
    holed[:20] = np.nan
    assert (mg.gaussian(holed, sigma=sigma)[32:] == mg.gaussian(image, sigma=sigma)[32:]).all()


def test_spaced_weights_blur_a_smooth_image_as_all_weights_do():
    smooth = smoothed(spotted(), 3)
    np.testing.assert_allclose(smoothed(smooth, 8, step=3), smoothed(smooth, 8), atol=0.02)
