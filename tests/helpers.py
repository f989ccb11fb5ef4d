"""Small images and comparisons that many tests share."""

import numpy as np
import pandas as pd
import shapely
from scipy import ndimage

import napari_micrograph as mg


def spotted(shape=(97, 131), seed=0):
    """Bright blobs on a noisy background, as uint8."""
    random = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(random.normal(size=shape), 3, axes=(-2, -1))
    blobs = ndimage.gaussian_filter(1.0 * (field > field.std()), 0.7, axes=(-2, -1))
    return (60 + 130 * blobs + random.normal(0, 4, shape)).clip(0, 255).astype(np.uint8)


def disc(radius, centre=None, side=None):
    side = side or int(2 * radius) + 9
    y, x = np.indices((side, side))
    cy, cx = centre or (side / 2, side / 2)
    return np.hypot(y - cy, x - cx) <= radius


def random_mask(seed, shape, share):
    return np.random.default_rng(seed).random(shape) < share


def assert_same(result, expected):
    """Labels and geometry exactly, floats up to rounding."""
    if isinstance(expected, tuple):
        for part, expected_part in zip(result, expected, strict=True):
            assert_same(part, expected_part)
    elif isinstance(expected, pd.DataFrame):
        if "geometry" in expected:
            assert shapely.equals_exact(result["geometry"], expected["geometry"], 1e-6).all()
        result, expected = (t.drop(columns="geometry", errors="ignore") for t in (result, expected))
        pd.testing.assert_frame_equal(result, expected, check_dtype=False, atol=1e-6)
    elif isinstance(expected, np.ndarray | mg.Micrograph):
        result, expected = np.asarray(result), np.asarray(expected)
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-3)
        else:
            np.testing.assert_array_equal(result, expected)
    elif isinstance(expected, mg.Model):
        assert_same(tuple(vars(result).values()), tuple(vars(expected).values()))
    else:
        assert result == expected
