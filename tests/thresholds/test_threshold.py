import numpy as np
import pytest
from helpers import spotted
from hypothesis import given
from hypothesis import strategies as st
from skimage.filters import threshold_otsu

import napari_micrograph as mg


@given(st.integers(0, 999), st.sampled_from(["u1", "i1", "u2", "i2", "i4"]))
def test_otsu_matches_scikit_image(seed, dtype):
    image = (spotted((40, 50), seed).astype(int) * np.dtype(dtype).itemsize ** 2 - 99).astype(dtype)
    np.testing.assert_array_equal(mg.threshold(image), image > threshold_otsu(image.astype(int)))


def test_the_estimate_is_recorded_and_can_be_given_back():
    run = mg.threshold.run(spotted())
    assert run.estimates == {"level": threshold_otsu(spotted())}
    np.testing.assert_array_equal(mg.threshold(spotted(), **run.estimates), run.result)


@pytest.mark.parametrize("missing", [np.nan, np.inf, -np.inf])
def test_missing_pixels_are_background_and_count_for_nothing(missing):
    image = spotted().astype(np.float32)
    expected = np.pad(mg.threshold(image), 30)
    np.testing.assert_array_equal(
        mg.threshold(np.pad(image, 30, constant_values=missing)), expected
    )


def test_each_channel_has_its_own_level_and_a_volume_has_one():
    pair = np.stack([spotted(), spotted() // 4])
    assert mg.threshold(mg.Micrograph(pair, "CYX")).data[1].any()
    assert not mg.threshold(mg.Micrograph(pair, "ZYX")).data[1].any()
