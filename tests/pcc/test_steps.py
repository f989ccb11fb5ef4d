"""The default form's numerical steps, against libraries and known optima."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from scipy.optimize import approx_fprime

from napari_micrograph.pcc.blur import Blur
from napari_micrograph.pcc.features import FEATURE_REACH, feature_planes
from napari_micrograph.pcc.geodesic import geodesic_distance
from napari_micrograph.pcc.overview import enlarged
from napari_micrograph.pcc.refine import margins, refined
from napari_micrograph.pcc.strokes import Strokes
from napari_micrograph.pcc.weights import CrossStrokeIndex, search_weights


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("level", [0, 2, 4])
def test_the_blur_is_a_dilated_b_spline_that_skips_missing_pixels(level):
    plane, valid = noise(21, 40), noise(21, 40, seed=1) > -1
    taps = np.zeros(4 * 2**level + 1)
    taps[:: 2**level] = np.array([1, 4, 6, 4, 1]) / 16

    def smooth(values):
        rows = ndimage.correlate1d(values.astype(float), taps, 0, mode="nearest")
        return ndimage.correlate1d(rows, taps, 1, mode="nearest")

    np.testing.assert_allclose(Blur(valid | True)(plane, level), smooth(plane), atol=1e-5)
    expected = smooth(plane * valid)[valid] / smooth(valid)[valid]
    np.testing.assert_allclose(Blur(valid)(plane, level)[valid], expected, atol=1e-5)


def test_features_ignore_direction_and_reach_no_farther_than_stated():
    planes = noise(1, 20, 2 * FEATURE_REACH)
    features = feature_planes(planes, ["brightness"])
    turned = feature_planes(np.rot90(planes, axes=(1, 2)).copy(), ["brightness"])
    cropped = feature_planes(planes[..., : FEATURE_REACH + 1].copy(), ["brightness"])
    for name, plane in features.items():
        np.testing.assert_allclose(turned[name], np.rot90(plane), atol=1e-4)
        np.testing.assert_array_equal(cropped[name][:, 0], plane[:, 0])


def test_the_index_has_the_gradient_that_it_claims():
    features, places = noise(60, 4).astype(float), 40 * noise(60, 2, seed=1)
    index, logs = CrossStrokeIndex(features, np.arange(60) % 3, places), np.array([0, -1, 0.3, -2])
    expected = approx_fprime(logs, lambda x: index(np.exp(x))[0])
    np.testing.assert_allclose(index(np.exp(logs))[1], expected, atol=1e-5)


def test_a_feature_that_only_tells_strokes_apart_loses_to_one_that_generalises():
    stroke = np.arange(240) % 8
    teams, places = stroke % 2, np.column_stack([100 * stroke, np.arange(240) // 8])
    features = np.column_stack([2 * teams + 0.5 * noise(240), (stroke - 3.5) / 2.3]).astype("f4")
    weights = search_weights(features, Strokes(np.array([1, 2]), places, teams), ["look", "place"])
    assert weights["look"] > 5 * weights.get("place", 0)


def test_geodesic_distance_is_octile_on_flat_ground_and_goes_round_a_wall():
    sources, cost = np.zeros((9, 12), bool), np.ones((9, 12), np.float32)
    sources[4, 2] = True
    dy, dx = abs(np.indices((9, 12)) - np.array([4, 2])[:, None, None])
    octile = np.maximum(dy, dx) + (2**0.5 - 1) * np.minimum(dy, dx)
    np.testing.assert_allclose(geodesic_distance(sources, cost, cost), octile, atol=1e-4)
    wall = cost.copy()
    wall[:8, 5] = 1000
    assert geodesic_distance(sources, cost, wall)[4, 10] == pytest.approx(2 + 7 * 2**0.5, abs=1.2)


@pytest.mark.parametrize("seed", range(6))
def test_refinement_of_two_classes_finds_the_minimum_cut(seed):
    lead, plane = noise(3, 4, seed=seed), noise(3, 4, seed=seed + 10)
    links = [0.6 * (np.exp(-(np.diff(plane, axis=a) ** 2) / 2) + 0.05) for a in (0, 1)]
    masks = np.reshape(list(itertools.product([0, 1], repeat=12)), (-1, 3, 4))
    costs = sum((abs(np.diff(masks, axis=a + 1)) * links[a]).sum(axis=(1, 2)) for a in (0, 1))
    best = masks[np.argmin(costs - (masks * lead).sum(axis=(1, 2)))]
    np.testing.assert_array_equal(
        refined(np.stack([lead, -lead]), plane[None], 1, 0.4)[0] > 0, best
    )


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_margins_are_over_the_best_other_class(classes):
    scores = noise(classes, 6, 7).round()
    expected = [score - np.delete(scores, c, 0).max(axis=0) for c, score in enumerate(scores)]
    np.testing.assert_array_equal(margins(scores), expected)


def test_an_overview_is_enlarged_by_linear_interpolation():
    maps, region = noise(1, 5, 6), np.s_[2:15, 4:18]
    expected = ndimage.map_coordinates(maps[0], np.mgrid[region] / 3, order=1, mode="nearest")
    np.testing.assert_allclose(enlarged(maps, 3, region)[0], expected, atol=1e-5)
