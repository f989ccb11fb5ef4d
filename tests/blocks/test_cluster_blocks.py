import tracemalloc

import dask.array as da
import numpy as np
import pytest
from helpers import spotted
from scipy import stats
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score

import napari_micrograph as mg
from napari_micrograph.blocks.features import FEATURES, describe

METHODS = ["kmeans", "top_down", "agglomerative"]


def clusters_of(image, **settings):
    return mg.cluster_blocks.run(image, **settings).fits[0].evidence


@pytest.mark.parametrize(("seed", "method"), list(enumerate(METHODS)))
def test_the_tissues_three_classes_are_found_unaided(seed, method):
    image, truth = (part.data for part in mg.two_cell_tissue(seed=seed))
    classes = mg.cluster_blocks(image, method=method)
    assert classes.max() == 3
    assert all(np.mean(classes[truth == kind] == kind) > 0.8 for kind in (1, 2, 3))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("distance", ["euclidean", "manhattan"])
def test_roughness_alone_separates_two_classes(method, distance):
    rough = np.indices((128, 128))[1] >= 64
    image = np.random.default_rng(0).normal(100, 3 + 9 * rough)
    classes = mg.cluster_blocks(image, block=8, method=method, distance=distance)
    assert adjusted_rand_score(classes.ravel(), rough.ravel()) == 1


@pytest.mark.parametrize(
    ("distance", "linkage"),
    [
        ("euclidean", "ward"),
        ("euclidean", "single"),
        ("manhattan", "average"),
        ("manhattan", "complete"),
    ],
)
@pytest.mark.parametrize("height", [0, 0.6])
def test_agglomerative_matches_scikit_learn(distance, linkage, height):
    count = None if height else 4
    settings = {"distance": distance, "linkage": linkage, "classes": count, "height": height}
    found = clusters_of(spotted(), block=8, method="agglomerative", **settings)
    peer = AgglomerativeClustering(
        count, metric=distance, linkage=linkage, distance_threshold=height or None
    )
    assert (
        adjusted_rand_score(
            found.classify(found.sample), peer.fit_predict(found.sample * found.scale)
        )
        == 1
    )


def test_k_means_is_as_tight_as_scikit_learns():
    found = clusters_of(spotted(), block=4, classes=4)
    points, classes = found.sample * found.scale, found.classify(found.sample)
    scatter = sum(
        points[classes == c].var(axis=0).sum() * np.sum(classes == c) for c in range(1, 5)
    )
    assert scatter < 1.01 * KMeans(4, n_init=10, random_state=0).fit(points).inertia_


def test_features_match_their_definitions():
    block = spotted()[20:36, 20:36].astype(float)
    steps = [np.abs(np.diff(block, axis=axis)) for axis in (0, 1)]
    expected = [
        block.mean(),
        np.mean(steps[0] + steps[1].T) / 2,
        block.std(),
        block.min(),
        block.max(),
        stats.skew(block, None),
    ]
    framed = np.pad(block, 2, constant_values=np.nan)
    np.testing.assert_allclose(describe(framed[None], list(FEATURES))[0, :-1], expected)
    stripes, noise = np.sin(np.indices((32, 32))[0]), np.random.default_rng(0).random((32, 32))
    np.testing.assert_allclose(
        describe(np.stack([stripes, noise]), ["coherence"]), [[1], [0]], atol=0.1
    )


def test_a_users_function_is_a_feature():
    image = np.ones((16, 32))
    image[::8, 16::8] = 0
    classes = mg.cluster_blocks(image, block=8, features=lambda block: block[0, 0])
    assert (classes[:, :16] == 2).all() and (classes[:, 16:] == 1).all()


def test_sliding_gives_finer_borders_than_tiles():
    bright = np.indices((64, 64))[1] >= 27
    classes = mg.cluster_blocks(1.0 * bright, step=1, block=9, classes=2, features="brightness")
    np.testing.assert_array_equal(classes, 1 + bright)


def test_the_sample_of_many_blocks_does_not_depend_on_the_chunks():
    image, settings = spotted((400, 400)), {"block": 2, "classes": 3}
    np.testing.assert_array_equal(
        mg.cluster_blocks(da.from_array(image, 151), **settings),
        mg.cluster_blocks(image, **settings),
    )


def test_agglomerative_memory_is_bounded_on_a_million_blocks():
    bright = np.indices((2000, 2000))[0] >= 1000
    image = (100 * bright + np.random.default_rng(0).integers(0, 30, bright.shape)).astype("u1")
    tracemalloc.start()
    classes = mg.cluster_blocks(image, block=2, classes=2, method="agglomerative")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(classes, 1 + bright)
    assert peak < 300e6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"features": "colour"}, "Choose features from brightness"),
        ({"features": np.ravel}, "one number per block"),
        ({"step": 17}, "must not exceed"),
        ({"height": 1}, "needs the method 'agglomerative'"),
        ({"method": "agglomerative", "block": 4, "height": 1e-6}, "Raise it above"),
        ({"method": "agglomerative", "distance": "manhattan", "linkage": "ward"}, "use 'average'"),
    ],
)
def test_impossible_settings_name_the_cure(settings, message):
    with pytest.raises(mg.InputError, match=message):
        mg.cluster_blocks(spotted(), **settings)
