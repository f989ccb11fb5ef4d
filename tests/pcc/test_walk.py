"""The graph, the walk and the other published steps, against slow and obvious references."""

import colorsys

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from napari_micrograph.pcc import genetic
from napari_micrograph.pcc.graph import neighbour_graph
from napari_micrograph.pcc.published import second_phase
from napari_micrograph.pcc.published_features import FEATURE_NAMES, published_features
from napari_micrograph.pcc.walk import UNLABELLED, Competition


def random_competition(seed):
    random = np.random.default_rng(seed)
    teams, count = random.integers(2, 6), random.integers(30, 150)
    graph = neighbour_graph(random.normal(size=(count, 3)).astype("f4"), random.integers(1, 40))
    seeds = np.full(count, UNLABELLED)
    seeds[: 2 * teams] = np.arange(2 * teams) % teams
    return graph, Competition.start(graph, seeds, np.arange(2 * teams), seed)


@pytest.mark.parametrize("k", [1, 7, 40, 500])
def test_the_graph_is_the_union_of_the_nearest_neighbours(k):
    points = np.random.default_rng(k).normal(size=(120, 4)).astype(np.float32)
    expected = np.zeros((120, 120), bool)
    np.put_along_axis(expected, cdist(points, points).argsort()[:, 1 : k + 1], True, axis=1)
    np.testing.assert_array_equal(neighbour_graph(points, k).toarray(), expected | expected.T)


@pytest.mark.parametrize("seed", range(25))
def test_the_walk_keeps_its_invariants(seed):
    graph, state = random_competition(seed)
    seeded, count = state.seeds != UNLABELLED, len(state.seeds)
    start, steps = state.levels.copy(), shortest_path(graph, unweighted=True)
    least = np.column_stack([steps[state.seeds == t].min(axis=0) for t in range(start.shape[1])])
    for _ in range(30):
        hops, places = state.hops.copy(), state.places.copy()
        state.advance(1)
        np.testing.assert_allclose(state.levels.sum(axis=1), 1)
        np.testing.assert_array_equal(state.levels[seeded], start[seeded])
        assert state.levels.min() >= 0
        assert ((state.strengths >= 0) & (state.strengths <= 1 + 1e-9)).all()
        assert (steps[places, state.places] <= 1).all()
        assert (state.hops <= hops).all()
        assert (state.hops >= np.minimum(least, count - 1)).all()
        on_seeds = state.seeds[state.places]
        assert ((on_seeds == UNLABELLED) | (on_seeds == state.teams)).all()
    assert (state.levels != start).any()
    assert (state.levels <= start)[np.isinf(least)].all()  # no gain where a team cannot go


def test_one_move_follows_the_published_rule():
    graph = sparse.csr_array(np.eye(4, k=1) + np.eye(4, k=-1))
    state = Competition.start(graph, np.array([0, UNLABELLED, 1, 2]), np.array([0]), seed=0)
    state.advance(1)
    np.testing.assert_allclose(state.levels[1], [1 / 3 + 0.1, 1 / 3 - 0.05, 1 / 3 - 0.05])
    assert (state.places[0], state.hops[1, 0], state.strengths[0]) == (1, 1, state.levels[1, 0])


@pytest.mark.parametrize("leaves", [8, 64])  # by a scan, and mostly by rejection
def test_moves_are_half_uniform_and_half_greedy(leaves):
    star = np.zeros((leaves + 2, leaves + 2))
    star[0, 1:-1] = star[1:-1, 0] = 1
    seeds = np.array([0, *[UNLABELLED] * leaves, 1])
    state = Competition.start(sparse.csr_array(star), seeds, np.zeros(40_000, int), seed=1)
    own, hops = np.linspace(0.5, 1, leaves), np.arange(leaves) % 2
    state.levels[1:-1], state.hops[1:-1, 0] = np.column_stack([own, 1 - own]), hops
    state.strengths[:] = 0  # so that the levels stay as they are
    state.advance(1)
    appeal = 0.0001 + own / (1 + hops) ** 2
    expected = 40_000 * (0.5 / leaves + 0.5 * appeal / appeal.sum())
    assert (abs(np.bincount(state.places)[1:] - expected) < 4.5 * np.sqrt(expected)).all()


def test_each_team_takes_its_own_cluster():
    random = np.random.default_rng(0)
    truth = np.arange(300) % 3
    points = (random.normal(size=(300, 3)) + 7 * np.eye(3)[truth]).astype(np.float32)
    seeds = np.where(np.arange(300) < 9, truth, UNLABELLED)
    state = Competition.start(neighbour_graph(points, 10), seeds, np.arange(9), seed=0)
    state.settle()
    np.testing.assert_array_equal(state.levels.argmax(axis=1), truth)


def test_the_23_features_match_their_definitions():
    image = np.random.default_rng(0).integers(1, 256, (6, 7, 3))
    six = np.array([[[*p, *colorsys.rgb_to_hsv(*p)] for p in row] for row in image.astype(float)])
    rows = []
    for y, x in np.ndindex(6, 7):
        r, g, b = image[y, x]
        around = six[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].reshape(-1, 6)
        excess = [2 * r - g - b, 2 * g - r - b, 2 * b - r - g]
        rows.append([y, x, *six[y, x], *excess, *around.mean(axis=0), *around.std(axis=0)])
    expected = (rows - np.mean(rows, axis=0)) / np.std(rows, axis=0)
    np.testing.assert_allclose(published_features(image).reshape(42, 23), expected, atol=1e-4)
    assert not published_features(image[..., 0])[..., FEATURE_NAMES.index("H")].any()


def test_the_second_phase_is_where_repeated_averaging_settles():
    random = np.random.default_rng(0)
    is_node = random.random((7, 8)) < 0.9
    places = np.argwhere(is_node)
    nodes, levels = random.normal(size=(len(places), 3)), random.dirichlet([0.5] * 2, len(places))
    adjacent, distances = cdist(places, places, "chebyshev") == 1, cdist(nodes, nodes)
    weights = adjacent * (1 - distances / distances[adjacent].max())
    expected, free = levels.copy(), levels.max(axis=1) < 0.9
    for _ in range(500):
        expected[free] = (weights @ expected / weights.sum(axis=1, keepdims=True))[free]
    np.testing.assert_allclose(second_phase(levels, nodes, is_node), expected, atol=1e-6)


def test_the_network_index():
    line = np.array([[0], [1], [3], [6]], np.float32)  # joined in a chain
    assert genetic.same_class_share(line, np.array([0, 0, 1, 1]), k=1) == pytest.approx(2 / 3)
    np.testing.assert_allclose(genetic.network_index(np.array([0.9, 0.81, 1]), 0.9), [0.5, 0.25, 1])


def test_the_genetic_search_finds_the_telling_feature(monkeypatch):
    monkeypatch.setattr(genetic, "_NEIGHBOURS", 10)
    teams = np.arange(80) % 2
    features = np.random.default_rng(0).normal(size=(80, 6)).astype(np.float32)
    features[:, 2] = teams
    weights = genetic.genetic_weights(features, teams, seed=0)
    assert genetic.same_class_share(features, teams, 10) < 0.8
    assert genetic.same_class_share(features * weights, teams, 10) == 1
    assert weights.argmax() == 2
    features[:, 2] *= 100  # equal weights are perfect, so they stay
    assert (genetic.genetic_weights(features, teams, seed=0) == 1).all()
