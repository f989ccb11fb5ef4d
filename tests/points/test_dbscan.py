import dask.array as da
import numpy as np
import pandas as pd
import pytest
from helpers import random_mask
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

import napari_micrograph as mg

seeds = st.integers(0, 999)


def check_against_scikit_learn(points, eps, min_points):
    table = mg.dbscan(points, eps=eps, min_points=min_points)
    peer = DBSCAN(eps=eps, min_samples=min_points, algorithm="kd_tree").fit(points)
    core = np.flatnonzero(table["role"] == "core")
    np.testing.assert_array_equal(core, peer.core_sample_indices_)
    np.testing.assert_array_equal(table["cluster"][core], peer.labels_[core])
    np.testing.assert_array_equal(table["role"] == "noise", peer.labels_ < 0)
    np.testing.assert_array_equal(table["cluster"] < 0, peer.labels_ < 0)
    return table


@given(
    seeds,
    st.sampled_from([2, 3]),
    st.sampled_from([1, 1.5, 2, 5]),
    st.integers(1, 8),
    st.booleans(),
)
def test_matches_scikit_learn_and_borders_join_the_nearest_core(seed, ndim, eps, least, whole):
    points = np.random.default_rng(seed).normal(0, 5, (300, ndim))
    points = points.round() if whole else points
    table = check_against_scikit_learn(points, eps, least)
    core, cluster = (table["role"] == "core").to_numpy(), table["cluster"].to_numpy()
    for i in np.flatnonzero(table["role"] == "border"):
        distances = cdist(points[[i]], points[core])[0]
        assert cluster[i] in cluster[core][distances <= distances.min() + 1e-9]


@pytest.mark.parametrize(("ndim", "eps"), [(2, 0.0022), (3, 0.014)])
def test_enough_points_for_several_threads(ndim, eps):
    check_against_scikit_learn(np.random.default_rng(0).random((250_000, ndim)), eps, 4)


@pytest.mark.parametrize("gap", [0.9, 1.3])
def test_crowded_cells(gap):
    points = np.random.default_rng(0).normal(0, 0.03, (2000, 2))
    points[1000:, 1] += gap
    assert check_against_scikit_learn(points, 1, 5)["cluster"].nunique() == (1 if gap < 1 else 2)


@given(seeds)
def test_the_order_of_the_rows_plays_no_part(seed):
    random = np.random.default_rng(seed)
    points, order = random.integers(0, 25, (250, 2)), random.permutation(250)
    for settings in ({"eps": 2, "min_points": 6}, {}):
        first, second = mg.dbscan(points, **settings), mg.dbscan(points[order], **settings)
        assert adjusted_rand_score(first["cluster"][order], second["cluster"]) == 1


def test_far_outliers_change_nothing():
    points = np.random.default_rng(0).normal(0, 5, (300, 3))
    far = np.vstack([points, [[1e15, -1e15, 1e12], [-1e30, 0, 1e30]]])
    expected = [*mg.dbscan(points, eps=2)["cluster"], -1, -1]
    assert mg.dbscan(far, eps=2)["cluster"].tolist() == expected


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_estimated_eps_separates_blobs_from_noise(scale):
    random = np.random.default_rng(0)
    blobs = [random.normal(centre, 2, (300, 2)) for centre in ((20, 20), (70, 30), (40, 80))]
    points = np.vstack([*blobs, random.uniform(0, 100, (60, 2)), [[1e6, 1e6]]])
    cluster = mg.dbscan(points * scale)["cluster"]
    assert adjusted_rand_score(np.repeat(range(3), 300), cluster[:900]) > 0.97
    assert (cluster[900:] < 0).mean() > 0.75


def test_classes_and_frames_are_kept_apart():
    table = pd.DataFrame({"Y": 0, " X": [0, 1, 2, 3], "Class": list("abab"), "frame": [0, 0, 0, 1]})
    settings = {"eps": 2, "min_points": 1}
    assert mg.dbscan(table, **settings)["cluster"].tolist() == [0, 0, 0, 1]
    assert mg.dbscan(table, per_class=True, **settings)["cluster"].tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize("points", [[], [[1, 2]], [[1, 2]] * 3])
def test_too_few_points_are_noise(points):
    assert mg.dbscan(points)["cluster"].tolist() == [-1] * len(points)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([[0, 0], [np.nan, 1]], "Point 2"),
        (np.ones((9, 9)), "cluster_marks"),
        (pd.DataFrame({"a": [1]}), "x and y"),
    ],
)
def test_bad_points_name_the_cause(points, message):
    with pytest.raises(ValueError, match=message):
        mg.dbscan(points)


@given(
    seeds,
    st.sampled_from([(30, 34), (7, 12, 13)]),
    st.floats(0.02, 0.6),
    st.sampled_from([1, 2**0.5, 3**0.5, 2.5, 4]),
    st.integers(1, 9),
    st.sampled_from([1, 2.5, 0.5]),
    st.booleans(),
)
def test_marks_cluster_exactly_as_their_points(seed, shape, share, eps, least, aspect, per_class):
    mask = random_mask(seed, shape, share) * (1 + random_mask(seed + 1, shape, 0.4))
    pixel_size = {"Z": 2, "Y": aspect, "X": 1}
    points = pd.DataFrame(np.argwhere(mask), columns=list("zyx"[-mask.ndim :]))
    points["class"] = mask[mask > 0]
    points.attrs["pixel_size"] = pixel_size
    settings = {"eps": eps, "min_points": least, "per_class": per_class}
    expected = mg.dbscan(points, **settings)
    for data in (mask, da.from_array(mask, 9)):
        result = mg.cluster_marks(mg.Micrograph(data, pixel_size=pixel_size), **settings)
        clusters, roles = (np.asarray(part) for part in result)
        assert not clusters[mask == 0].any()
        np.testing.assert_array_equal(clusters[mask > 0], expected["cluster"] + 1)
        assert mg.marked_points(clusters, roles)["role"].tolist() == expected["role"].tolist()


def test_a_solid_mask_with_a_large_eps():
    assert (mg.cluster_marks(np.ones((500, 500), bool), eps=40).clusters == 1).all()


def test_estimated_eps_gathers_sparse_marks_and_drops_stray_ones():
    dense = np.zeros((200, 200), bool)
    dense[20:80, 20:80] = dense[120:180, 100:180] = True
    mask = (dense & random_mask(0, dense.shape, 0.2)) | random_mask(1, dense.shape, 0.002)
    clusters = mg.cluster_marks(mask).clusters
    assert clusters.max() == 2
    assert (clusters[mask & dense] > 0).mean() > 0.98


def test_thinned_points_cannot_be_outlined():
    points = mg.marked_points(*mg.cluster_marks(np.ones((30, 30))), most=100)
    assert (len(points), points.attrs["thinned_from"]) == (100, 900)
    with pytest.raises(ValueError, match="only a sample"):
        mg.hulls(points)


def test_more_min_points_than_points_makes_all_noise():
    points = np.random.default_rng(0).random((6000, 2))
    assert (mg.dbscan(points, min_points=10**6)["cluster"] == -1).all()
