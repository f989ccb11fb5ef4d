from itertools import combinations

import numpy as np
import pytest
from helpers import spotted
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import norm
from skimage import data, filters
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


@pytest.mark.parametrize("method", ["isodata", "li", "mean", "minimum", "triangle", "yen"])
@pytest.mark.parametrize(("dtype", "gain"), [("u1", 1), ("u2", 2), ("f4", 0.01)])
@pytest.mark.parametrize("seed", range(3))
def test_the_other_methods_match_scikit_image(method, dtype, gain, seed):
    dither = np.random.default_rng(seed).uniform(0, gain, (97, 131))
    image = (spotted(seed=seed) * float(gain) + dither).astype(dtype)
    expected = image > getattr(filters, f"threshold_{method}")(image)
    differing = np.mean(mg.threshold(image, method=method) != expected)
    assert differing <= (0.002 if dtype == "f4" else 0)  # floats are counted in 65,536 bins first


@given(st.lists(st.integers(0, 14), min_size=30, max_size=60), st.integers(2, 5))
def test_otsu_has_the_least_scatter_of_all_splits(values, classes):
    image = np.array([values], np.uint8) ** 2

    def scatter(labels):
        return sum(image[labels == c].var() * np.sum(labels == c) for c in np.unique(labels))

    splits = combinations(np.unique(image), min(classes - 1, len(np.unique(image))))
    least = min(scatter(np.searchsorted(split, image)) for split in splits)
    assert scatter(mg.threshold(image, classes=classes)) == pytest.approx(least)


@pytest.mark.parametrize("classes", [3, 4])
def test_several_classes_match_scikit_image(classes):
    levels = mg.threshold.run(data.camera(), classes=classes).estimates["level"]
    assert levels == filters.threshold_multiotsu(data.camera(), classes).tolist()


WEIGHTS, MEANS, DEVIATIONS = [0.6, 0.3, 0.1], [20, 80, 170], [4, 15, 25]


def three_populations(gain=1):
    random = np.random.default_rng(0)
    kind = random.choice(3, (400, 400), p=WEIGHTS)
    return gain * random.normal(np.take(MEANS, kind), np.take(DEVIATIONS, kind))


@pytest.mark.parametrize("priors", [None, [1, 1, 8]])
@pytest.mark.parametrize(("dtype", "gain"), [("i2", 1), ("i2", 100), ("f4", 1e-4)])
def test_the_mixture_cuts_where_the_true_densities_cross(priors, dtype, gain):
    def lead(x, k):
        return np.diff(np.multiply(priors or WEIGHTS, norm.pdf(x, MEANS, DEVIATIONS)))[k]

    crossings = [brentq(lead, MEANS[k], MEANS[k + 1], (k,)) for k in range(2)]
    image = three_populations(gain).astype(dtype)
    run = mg.threshold.run(image, method="mixture", classes=3, priors=priors)
    np.testing.assert_allclose(np.divide(run.estimates["level"], gain), crossings, atol=1.2)
    np.testing.assert_allclose(run.fits[0].evidence.mixture.means / gain, MEANS, atol=1)


def test_manual_levels_give_a_class_each():
    assert mg.threshold([[1, 5, 6, 9, 10]], level=[5, 9]).tolist() == [[0, 0, 1, 1, 2]]


@pytest.mark.parametrize("method", ["otsu", "mixture"])
def test_surplus_classes_stay_empty(method):
    assert mg.threshold([[3, 3, 8]], method=method, classes=4).tolist() == [[0, 0, 1]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "li", "classes": 3}, "two classes only"),
        ({"priors": [1, 1]}, "need the method 'mixture'"),
        ({"method": "mixture", "priors": [1, 1, 1]}, "one number per class"),
        ({"method": "minimum"}, "two peaks"),
    ],
)
def test_impossible_settings_name_the_cure(settings, message):
    with pytest.raises(mg.InputError, match=message):
        mg.threshold(np.uint8([[1, 1, 1, 2, 2, 3]]), **settings)
