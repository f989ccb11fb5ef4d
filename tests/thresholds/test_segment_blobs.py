from functools import partial

import dask.array as da
import imageio.v3 as iio
import numpy as np
import pytest
from scipy import ndimage
from skimage.draw import ellipse

import napari_micrograph as mg
from napari_micrograph.thresholds.blobs import selection


def nuclei(radius, gap=2.8, stretch=1.2, seed=0):
    """Sixteen bright ovals of unequal brightness, with centres `gap` radii apart."""
    random, pitch = np.random.default_rng(seed), gap * radius
    truth = np.zeros((int(3 * pitch + 6 * radius),) * 2, int)
    for label, centre in enumerate(3 * radius + pitch * np.argwhere(np.ones((4, 4))), 1):
        axes = (radius * stretch, radius / stretch)
        truth[ellipse(*centre, *axes, truth.shape, random.uniform(0, np.pi))] = label
    brightness = np.append(0, random.uniform(60, 110, 16))
    return random.normal(20 + ndimage.gaussian_filter(brightness[truth], 1), 4), truth


@pytest.mark.parametrize("radius", [4, 10, 28])
@pytest.mark.parametrize(("sign", "objects"), [(1, "bright"), (-1, "dark")])
def test_polarity_size_and_areas_are_found_unaided(radius, sign, objects):
    image, truth = nuclei(radius)
    run = mg.segment_blobs.run(sign * image)
    assert run.estimates["objects"] == objects
    assert run.estimates["diameter"] == pytest.approx(2 * radius, rel=0.15)
    assert np.unique(run.result).tolist() == list(range(17))
    assert mg.object_f1(run.result, truth) == 1
    assert np.count_nonzero(run.result) == pytest.approx(np.count_nonzero(truth), rel=0.5 / radius)


@pytest.mark.parametrize("blur", [0, 1, 2])
def test_the_area_of_discs_is_unbiased(blur):
    truth = nuclei(10, stretch=1)[1] > 0
    image = np.random.default_rng(0).normal(ndimage.gaussian_filter(100.0 * truth, blur), 3)
    assert np.count_nonzero(mg.segment_blobs(image)) == pytest.approx(truth.sum(), rel=0.04)


@pytest.mark.parametrize(("gap", "dim"), [(4, 10), (2.2, 25)])
def test_a_dim_object_among_bright_ones_is_found(gap, dim):
    truth = nuclei(10, gap, stretch=1)[1]
    clean = np.where(np.isin(truth, (4, 6, 11)), dim, 100.0) * (truth > 0)
    image = np.random.default_rng(0).normal(ndimage.gaussian_filter(clean, 1), 2)
    assert mg.object_f1(mg.segment_blobs(image), truth) == 1


@pytest.mark.parametrize(("apart", "brightness"), [(16, 100), (19, 100), (19, 70)])
def test_a_chain_of_touching_objects_is_split(apart, brightness):
    y, x = np.indices((60, 110))
    distances = np.stack([np.hypot(y - 30, x - 25 - apart * n) for n in range(4)])
    truth = np.where(distances.min(axis=0) < 10, distances.argmin(axis=0) + 1, 0)
    image = ndimage.gaussian_filter(np.array([0.0, 100, brightness, 100, brightness])[truth], 1)
    assert mg.object_f1(mg.segment_blobs(np.random.default_rng(0).normal(image, 3)), truth) == 1


def test_long_objects_are_not_split():
    image, truth = nuclei(10, gap=4, stretch=1.7)
    assert mg.object_f1(mg.segment_blobs(image), truth) == 1


def test_nuclei_in_glowing_tissue_on_a_black_field():
    image, truth = nuclei(8)
    tissue = ndimage.gaussian_filter(
        np.pad(np.full(np.add(image.shape, (0, 120)), 120.0), ((60, 60), (0, 0))), 4
    )
    assert mg.object_f1(mg.segment_blobs(tissue + np.pad(image - 20, 60)), np.pad(truth, 60)) == 1


def test_noise_holds_no_objects():
    assert not mg.segment_blobs(np.random.default_rng(0).normal(100, 5, (200, 200))).any()


def test_many_chunks_equal_the_whole():
    image = mg.immunohistochemistry().image.data[:300, :300]
    settings = {"objects": "dark", "diameter": 10}
    whole = mg.segment_blobs(image, **settings)
    assert whole.max() > 50
    np.testing.assert_array_equal(
        mg.segment_blobs(da.from_array(image, (70, 90, 3)), **settings), whole
    )


@pytest.mark.parametrize("axes", ["TYX", "ZYX"])
@pytest.mark.parametrize("wrap", [np.asarray, partial(da.from_array, chunks=(1, 40, 40))])
def test_ids_run_on_through_planes(axes, wrap):
    image = nuclei(5)[0]
    first, second = np.asarray(mg.segment_blobs(mg.Micrograph(wrap(np.stack([image] * 2)), axes)))
    np.testing.assert_array_equal(second, np.where(first, first + 16, 0))


def test_the_recipe_finds_each_nucleus_of_the_smear():
    image, truth = mg.cervical_smear(side=256)
    recipe = mg.open_recipe("nuclei")
    assert [step.name for step in recipe.steps if step.save] == ["labels", "outlines", "objects"]
    runs = mg.run_recipe(recipe, image)
    assert mg.object_f1(runs["labels"].result, truth) == 1
    assert len(runs["objects"].result) == len(runs["outlines"].result) == truth.data.max()


@pytest.mark.parametrize("treatment", [0.7, 2, "jpeg"])
def test_smoothed_noise_holds_no_objects_but_hides_none(treatment):
    def photographed(scene):
        noise = np.random.default_rng(3).normal(0, 4, scene.shape)
        if treatment == "jpeg":
            picture = (scene + noise).round().astype(np.uint8)
            return iio.imread(iio.imwrite("<bytes>", picture, extension=".jpg", quality=50))
        noise = ndimage.gaussian_filter(noise, treatment)
        return scene + 4 * noise / noise.std()

    scene = np.full((300, 300), 40.0)
    assert not mg.segment_blobs(photographed(scene)).any()
    y, x = np.indices(scene.shape)
    scene[np.hypot(y % 150 - 70, x % 100 - 50) < 10] = 100
    assert mg.segment_blobs(photographed(scene)).max() == 6


@pytest.mark.parametrize("seed", range(3))
def test_dropping_losers_tile_by_tile_changes_nothing(seed, monkeypatch):
    mottle = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(300, 600)), 1.5)
    settings = {"objects": "bright", "diameter": 6, "contrast": 0.2, "sensitivity": 3}
    tiled = np.asarray(mg.segment_blobs(da.from_array(mottle, 300), **settings))
    monkeypatch.setattr(selection, "contenders", lambda outlines, low, high: outlines)
    assert tiled.max() > 500
    np.testing.assert_array_equal(tiled, mg.segment_blobs(mottle, **settings))
