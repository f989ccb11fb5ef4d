import dask.array as da
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix

import napari_micrograph as mg
from napari_micrograph.plots.evidence import draw_evidence
from napari_micrograph.texture import survey
from napari_micrograph.texture.raw_patches import patch_votes


def accuracy(labels, truth):
    shared = contingency_matrix(np.ravel(labels), np.ravel(truth))
    return shared[linear_sum_assignment(shared, maximize=True)].sum() / np.size(truth)


@pytest.mark.parametrize("seed", [1, 2])
def test_textures_of_equal_grey_are_found_in_all_their_pieces(seed):
    image, truth = mg.texture_mosaic(seed=seed, pieces=6)
    assert accuracy(mg.cut_cluster_classify(image, classes=3), truth) > 0.95


def test_colonies_are_one_phase():
    steel = mg.pearlite_steel(seed=3)
    assert accuracy(mg.cut_cluster_classify(steel.image), steel.truth.data > 0) > 0.97


def test_direction_parts_colonies_but_not_phases():
    y, x = np.indices((256, 256))
    image = np.sin(np.where(x < 128, x, y) * 0.7) + np.random.default_rng(0).normal(0, 0.3, x.shape)
    assert accuracy(mg.cut_cluster_classify(image, find="colonies"), x < 128) > 0.97
    assert (mg.cut_cluster_classify(image) == 1).all()


def test_a_phase_in_pieces_too_small_for_a_peak_is_found():
    image = mg.pearlite_steel(seed=1, pearlite=1).image.data.copy()
    smooth = (np.indices(image.shape) % 170 // 50 == 1).all(axis=0)
    image[smooth] = np.random.default_rng(0).normal(105, 10, smooth.sum())
    assert accuracy(mg.cut_cluster_classify(image), smooth) > 0.96


def test_noise_is_one_class():
    assert (mg.cut_cluster_classify(np.random.default_rng(0).normal(size=(256, 256))) == 1).all()


@pytest.mark.parametrize("form", ["descriptors", "published"])
def test_colours_of_equal_brightness_are_told_apart(form):
    truth = np.indices((128, 128))[0] < 50
    noise = np.random.default_rng(0).normal(0, 8, (128, 128, 3))
    image = np.where(truth[..., None], (140, 100, 120), (100, 140, 120)) + noise
    run = mg.cut_cluster_classify.run(image, form=form)
    assert accuracy(run.result, truth) > 0.97
    draw_evidence(run.fits[0].evidence, figure := Figure())
    assert len(figure.axes) == 6


@pytest.mark.parametrize("patch", [3, 4])
def test_each_patch_votes_for_all_the_pixels_that_it_covers(patch):
    random = np.random.default_rng(patch)
    image = random.normal(size=(14, 17)).astype(np.float32)
    examples, classes = random.normal(size=(6, patch**2)).astype(np.float32), np.arange(6) % 3
    framed = np.pad(image, (patch // 2, patch), "symmetric")
    expected = np.zeros((*framed.shape, 3), int)
    for y, x in np.ndindex(image.shape):
        box = np.s_[y : y + patch, x : x + patch]
        expected[box][..., classes[((examples - framed[box].ravel()) ** 2).sum(1).argmin()]] += 1
    axes = np.eye(patch**2, dtype=np.float32)
    votes = patch_votes(image, np.isfinite(image), patch, axes, examples, classes)
    np.testing.assert_array_equal(votes, expected[patch // 2 : -patch, patch // 2 : -patch])


def test_a_saved_fit_numbers_every_field_alike(tmp_path):
    mg.save_model(mg.fit_textures(mg.pearlite_steel(seed=1).image), tmp_path / "steel.npz")
    model = mg.open_model(tmp_path / "steel.npz")
    for share in (0, 0.4, 1):
        field = mg.pearlite_steel(seed=2, side=256, grains=5, pearlite=share)
        labels = mg.cut_cluster_classify(field.image.data, model)
        assert np.mean(labels == 1 + (field.truth.data > 0)) > 0.95
    with pytest.raises(mg.InputError, match="fitted on a grey image"):
        mg.cut_cluster_classify(np.random.default_rng(0).random((9, 9, 3)), model)


def test_a_large_image_is_fitted_on_a_sample_and_chunks_do_not_matter(monkeypatch):
    monkeypatch.setattr(survey, "_WHOLE_SIDE", 100)
    monkeypatch.setattr(survey, "_WINDOW_SIDE", 96)
    image, truth, *_ = mg.pearlite_steel(seed=1)
    image = np.where(np.indices(image.shape).sum(axis=0) < 60, np.nan, image.data)
    whole = mg.cut_cluster_classify(image, classes=2, patch=28)
    chunked = mg.cut_cluster_classify(da.from_array(image, (237, 251)), classes=2, patch=28)
    np.testing.assert_array_equal(chunked, whole)
    assert accuracy(whole, (1 + (truth.data > 0)) * np.isfinite(image)) > 0.95


def test_labels_do_not_depend_on_the_parts_that_a_tile_is_described_in(monkeypatch):
    image = mg.texture_mosaic().image.data[:400, :500]
    model = mg.fit_textures(image, classes=3, patch=8)
    whole = mg.cut_cluster_classify(image, model)
    monkeypatch.setattr("napari_micrograph.texture.cut_cluster_classify._MOST_CELLS", 90)
    np.testing.assert_array_equal(mg.cut_cluster_classify(image, model), whole)
