import dask.array as da
import numpy as np
import pytest
from helpers import disc, spotted
from scipy import ndimage

import napari_micrograph as mg


def photographed(truth, seed=0):
    ramp = np.linspace(0, 60, truth.shape[1])
    noise = np.random.default_rng(seed).normal(0, 3, truth.shape)
    return ndimage.gaussian_filter(40.0 * truth, 0.7) + ramp + noise


@pytest.mark.parametrize("radius", [5, 20, 70])
def test_one_object_of_any_size_is_found_on_a_ramp(radius):
    truth = disc(radius, side=400)
    for sign, objects in ((1, "bright"), (-1, "dark")):
        marks = mg.mark_spots(sign * photographed(truth), objects=objects) > 0
        assert (marks & truth).sum() / (marks | truth).sum() > 0.8


def test_noise_alone_is_not_marked():
    assert mg.mark_spots(photographed(np.zeros((400, 400)))).mean() < 1e-4


def test_a_step_in_the_background_is_not_an_object():
    image = photographed(np.tile(disc(6, side=50), (8, 8)))
    image[:, 200:] += 100
    assert mg.cluster_marks(mg.mark_spots(image)).clusters.max() == 64


@pytest.mark.parametrize("size", [32, 64])
def test_chunks_smaller_than_the_image_agree_around_missing_pixels(size):
    image = spotted((450, 410)).astype(np.float32)
    image[100:260, 150:300] = np.nan
    whole = mg.mark_spots(image, size=size)
    assert not whole[100:260, 150:300].any()
    np.testing.assert_array_equal(mg.mark_spots(da.from_array(image, 111), size=size), whole)
