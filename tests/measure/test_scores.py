import dask.array as da
import numpy as np
import pytest
import shapely
from helpers import assert_same, spotted
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import jaccard_score

import napari_micrograph as mg


def row(labels, reference, **settings):
    return mg.score_labels(labels, reference, **settings).scores.iloc[0]


def noisy_classes(seed, first=1):
    random = np.random.default_rng(seed)
    truth = random.integers(first, first + 3, (12, 14)).repeat(3, 0).repeat(3, 1)
    return np.where(random.random(truth.shape) < 0.2, np.roll(truth, 5), truth), truth


@given(st.integers(0, 1000), st.integers(0, 1))
def test_classes_agree_with_scikit_learn(seed, first):
    found, truth = noisy_classes(seed, first)
    scores, differences = mg.score_labels(found, truth)
    ious = jaccard_score(truth.ravel(), found.ravel(), average=None)
    assert scores.filter(like="iou_").iloc[0].tolist() == pytest.approx(ious)
    assert scores["mean_iou"][0] == pytest.approx(ious.mean())
    assert scores["error_rate"][0] == pytest.approx(np.mean(found != truth))
    np.testing.assert_array_equal(differences > 0, found != truth)


@pytest.mark.parametrize("seed", range(5))
def test_objects_agree_with_trying_every_pair_whatever_their_ids(seed):
    truth = mg.label_objects(spotted(seed=seed) > 120)
    ids = np.r_[0, np.random.default_rng(seed).permutation(truth.max()) + 2**40]
    found = ids[np.roll(truth, 2, 1)]
    pairs = [(found == a, truth == b) for a in ids[1:] for b in np.unique(truth)[1:]]
    matched = sum((a & b).sum() > 0.5 * (a | b).sum() for a, b in pairs)
    scores = row(found, truth)
    assert 0 < matched == scores["objects_matched"]
    assert scores["object_f1"] == mg.object_f1(found, truth) == matched / truth.max()
    assert scores["iou_1"] == pytest.approx(jaccard_score(truth.ravel() > 0, found.ravel() > 0))
    lazy = mg.score_labels(da.from_array(found, (37, 20)), truth)
    assert_same(lazy, mg.score_labels(found, truth))


def test_the_map_tells_missed_extra_and_merged_apart():
    truth = [[1, 1, 1, 0, 2, 2, 3, 3, 0, 0, 4]]
    found = [[7, 7, 0, 0, 5, 5, 5, 5, 0, 6, 0]]
    expected = [[0, 0, 1, 0, 3, 3, 3, 3, 0, 2, 1]]
    np.testing.assert_array_equal(mg.score_labels(found, truth).differences, expected)


def test_a_mask_or_two_classes_are_scored_by_their_pieces():
    mask = spotted() > 120
    ids = mg.label_objects(mask)
    for found, truth in [(mask, ids), (ids, mask), (2 - mask, ids), (mask * 255, mask)]:
        assert row(found, truth)[["object_f1", "mean_iou", "error_rate"]].tolist() == [1, 1, 0]
    assert row(mask + 1, mask)["error_rate"] == 0
    assert row(~mask, mask)["error_rate"] == 1
    assert row(np.zeros_like(mask), mask)[["iou_1", "object_f1"]].tolist() == [0, 0]


def test_a_clustering_is_renumbered_but_a_poor_result_is_not_flattered():
    found, truth = noisy_classes(0)
    scores = row(np.array([0, 3, 1, 2])[found], truth)
    assert scores["mean_iou"] == row(found, truth)["mean_iou"] and scores["found_as_1"] == 3
    assert row(found % 3 + 1, truth, renumber=False)["error_rate"] > 0.8
    truth = 1 + (spotted() > 120)
    assert row(np.full_like(truth, 2), truth)["error_rate"] == pytest.approx(np.mean(truth == 1))


def test_layers_are_classes_and_get_an_object_score_too():
    scores = row([[0, 1, 1, 1, 1, 1, 1, 2]], [[0, 1, 1, 1, 1, 2, 2, 2]])
    assert scores[["iou_1", "iou_2", "object_f1"]].tolist() == pytest.approx([4 / 6, 1 / 3, 0.5])


def test_what_lies_between_scribbles_is_not_scored():
    _, truth, scribbles = mg.scribbled_alloy(side=128)
    scores, differences = mg.score_labels(truth, scribbles)
    assert scores["error_rate"][0] == 0 and not differences.data.any()


def test_only_the_region_is_scored():
    found, truth = noisy_classes(1, first=0)
    triangle = shapely.Polygon([(0.2, 0.1), (38.3, 3.2), (9.1, 30.4)])
    inside = shapely.contains_xy(triangle, *np.indices(truth.shape)[::-1])
    scores, differences = mg.score_labels(mg.Micrograph(found).within(triangle), truth)
    assert scores["error_rate"][0] == pytest.approx(np.mean((found != truth)[inside]))
    np.testing.assert_array_equal(differences.data > 0, (found != truth) & inside)


@pytest.mark.parametrize(("axes", "objects"), [("TYX", 4), ("ZYX", 2)])
def test_an_id_is_one_object_in_a_volume_but_one_per_frame(axes, objects):
    labels = mg.Micrograph(np.array([[[1, 0, 2]]] * 2), axes)
    assert row(labels, labels)["objects_matched"] == objects


def test_a_result_of_several_parts_is_scored_by_its_first():
    clusters = mg.cluster_marks(spotted() > 120)
    assert mg.object_f1(clusters, clusters[0]) == row(clusters, clusters[0])["object_f1"] == 1


def test_bad_input_is_explained():
    with pytest.raises(ValueError, match="same size"):
        mg.score_labels(np.ones((4, 5), int), np.ones((5, 4), int))
    with pytest.raises(ValueError, match="Set kind to 'objects'"):
        mg.score_labels(*[np.arange(2500).reshape(50, 50)] * 2, kind="classes")
