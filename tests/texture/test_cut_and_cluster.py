import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import KDTree
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

import napari_micrograph as mg

CENTRES = np.array([[0, 0], [4.5, 0], [0, 5]])


def mixture_density(points):
    return np.exp(-0.5 * ((points[:, None] - CENTRES) ** 2).sum(axis=-1)).mean(axis=1) / (2 * np.pi)


def mixture_sample(count, seed):
    random = np.random.default_rng(seed)
    return CENTRES[random.integers(3, size=count)] + random.normal(size=(count, 2))


def test_clusters_approach_the_level_set_of_a_known_density():
    level = np.median(mixture_density(mixture_sample(200_000, 0)))
    grid = np.mgrid[-4:9:0.04, -4:9:0.04].reshape(2, -1).T
    level_set = grid[mixture_density(grid) >= level]
    errors = []
    for count in (300, 2000, 10_000):
        points, delta = mixture_sample(count, count), 5 * count**-0.25
        found = mg.cut_and_cluster(points, cut=0.5, delta=delta, classes=30)
        cores = points[found.core]
        separation = KDTree(level_set).query(cores)[0].max()
        coverage = KDTree(cores).query(level_set)[0].max()
        assert max(separation, coverage) < delta
        errors.append(max(separation, coverage))
        components = KDTree(CENTRES).query(cores)[1]
        assert adjusted_rand_score(components, found.labels[found.core]) == 1  # cohesiveness
    assert errors == sorted(errors, reverse=True)


@given(st.integers(0, 999), st.integers(1, 4), st.floats(0.05, 1), st.floats(0, 0.8))
def test_cores_are_the_components_of_single_linkage(seed, dimensions, delta, cut):
    points = np.random.default_rng(seed).normal(size=(60, dimensions))
    found = mg.cut_and_cluster(points, cut=cut, delta=delta, classes=60)
    expected = fcluster(linkage(points[found.core]), delta, "distance")
    assert adjusted_rand_score(expected, found.labels[found.core]) == 1
    assert abs(found.core.mean() - (1 - cut)) < 0.04


def test_defaults_follow_curved_clusters_and_classify_points_beyond_the_sample():
    points, truth = make_moons(12_000, noise=0.07, random_state=0)
    assert adjusted_rand_score(truth, mg.cut_and_cluster(points).labels) > 0.99


def test_one_blob_is_one_cluster():
    assert (mg.cut_and_cluster(np.random.default_rng(0).normal(size=(1500, 3))).labels == 1).all()


@pytest.mark.parametrize("points", [[], [1, 2], [[0, np.nan]]])
def test_bad_points_are_refused(points):
    with pytest.raises(mg.InputError, match="rows of finite numbers"):
        mg.cut_and_cluster(points)
