import dask.array as da
import numpy as np
import pytest
from helpers import assert_same
from scipy.stats import multivariate_normal

import napari_micrograph as mg
from napari_micrograph.thresholds.pixel_model import pixel_features


def tissue(seed=0):
    return [part.data for part in mg.two_cell_tissue(seed=seed, side=320)]


@pytest.fixture(scope="module")
def model():
    image, truth = tissue()
    strokes = np.zeros_like(truth)
    strokes[::25] = 10 * truth[::25]
    return mg.train_pixel_model(image, strokes).model


def test_a_saved_model_classifies_another_image(model, tmp_path):
    mg.save_model(model, tmp_path / "model.npz")
    image, truth = tissue(seed=1)
    classes, _ = mg.apply_pixel_model(image, mg.open_model(tmp_path / "model.npz"))
    assert np.mean(classes == 10 * truth) > 0.95


def test_probabilities_follow_bayes_rule(model):
    image = tissue()[0][::4, ::4]
    features, densities = pixel_features(image, model.sigma), np.zeros((3, *image.shape))
    for owner, weight, mean, root in zip(
        model.owners, model.weights, model.means, model.whiteners, strict=True
    ):
        densities[owner] += weight * multivariate_normal(mean, np.linalg.inv(root @ root.T)).pdf(
            features
        )
    probabilities = mg.apply_pixel_model(image, model).probabilities
    np.testing.assert_allclose(probabilities, densities / densities.sum(axis=0), atol=1e-5)


def test_the_mixture_finds_the_three_tissues():
    image, truth = tissue()
    assert np.mean(mg.fit_pixel_mixture(image, classes=3).classes == truth) > 0.9


def test_colours_of_equal_brightness_are_told_apart():
    image = np.random.default_rng(0).normal(100, 5, (40, 40, 3))
    image[:, 20:] += (30, -15, 0)
    classes = mg.fit_pixel_mixture(image).classes
    assert (classes[:, :17] == 1).all() and (classes[:, 23:] == 2).all()


def test_training_reads_only_the_chunks_near_the_strokes():
    image = np.tile(tissue()[0], (4, 4))
    strokes = np.zeros(image.shape, np.uint8)
    strokes[20, 10:90], strokes[90, 10:90] = 1, 2

    def read(block, block_id):
        assert block_id == (0, 0)
        return block

    lazy = da.from_array(image, 320).map_blocks(read, meta=image[:0])
    assert_same(
        mg.train_pixel_model(lazy, strokes).model, mg.train_pixel_model(image, strokes).model
    )


def test_wrong_inputs_name_the_cure(model):
    image, truth = tissue()
    with pytest.raises(mg.InputError, match="for 1 channel, but the image has 3"):
        mg.apply_pixel_model(mg.immunohistochemistry().image, model)
    with pytest.raises(mg.InputError, match="at least two classes"):
        mg.train_pixel_model(image, truth == 1)
    with pytest.raises(mg.InputError, match="at most 32 classes"):
        mg.train_pixel_model(image, image)
    with pytest.raises(mg.InputError, match="the shape"):
        mg.train_pixel_model(image, truth[1:])
