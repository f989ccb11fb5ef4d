from collections import Counter
from itertools import product

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from helpers import disc, spotted
from hypothesis import given
from hypothesis import strategies as st

import napari_micrograph as mg

AROUND = [step for step in product((-1, 0, 1), repeat=2) if any(step)]


def splitmix(key, number):
    bits = (key + (number + 1) * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


def neighbour(seed, place, number, turn):
    key = splitmix(splitmix(splitmix(seed, 0), place[0]), place[1])
    dy, dx = AROUND[splitmix(key, number) >> 3 * turn & 7]
    return place[0] + dy, place[1] + dx


def features(image, delta, least, most):
    padded = np.pad(image.astype(int), 1, "symmetric")
    return {
        (y, x): least
        <= sum(abs(padded[y + 1 + dy, x + 1 + dx] - image[y, x]) <= delta for dy, dx in AROUND)
        <= most
        for y, x in np.ndindex(image.shape)
    }


def mobile(is_feature, children, hops, generations, seed):
    agents, marks = dict.fromkeys(is_feature, (generations, hops)), Counter()
    step = 0
    while agents:
        moved = {}
        for place, (generations, hops) in agents.items():
            if is_feature[place]:
                marks[place] += 1
                lives = [(generations - 1, hops)] * children if generations else []
            else:
                lives = [(generations, hops - 1)] if hops else []
            for turn, life in enumerate(lives):
                if (target := neighbour(seed, place, step, turn)) in is_feature:
                    moved[target] = max(life, moved.get(target, life))
        agents, step = moved, step + 1
    return marks


def weighted(is_feature, children, hops, generations, seed):
    weights, marks = dict.fromkeys(is_feature, 1), Counter()
    for step in range(hops + generations + 1):
        changes = Counter()
        for place, weight in weights.items():
            marks[place] += weight * is_feature[place]
            changes[place] -= weight if is_feature[place] else min(weight, 1)
            for unit in range(children * weight if is_feature[place] else min(weight, 1)):
                changes[neighbour(seed, place, 3 * step + unit // 21, unit % 21)] += 1
        weights = {place: min(weight + changes[place], 7) for place, weight in weights.items()}
    return marks


@pytest.mark.parametrize(("form", "reference"), [("mobile", mobile), ("automaton", weighted)])
@given(st.integers(0, 8), st.integers(0, 4), st.integers(0, 4), st.integers(0, 999))
def test_both_forms_match_a_plain_simulation(form, reference, children, hops, generations, seed):
    image = np.random.default_rng(seed).integers(0, 30, (7, 9), np.uint8)
    life = {"children": children, "hops": hops, "generations": generations, "seed": seed}
    expected = reference(features(image, 10, 2, 4), **life)
    marks = mg.agent_marks(
        image, form=form, delta=10, least_similar=2, most_similar=4, **life
    ).marks
    assert {place: n for place, n in np.ndenumerate(marks) if n} == +expected


@pytest.mark.parametrize("form", ["mobile", "automaton"])
def test_marks_and_history_do_not_depend_on_chunks(form):
    settings = {
        "form": form,
        "start": "random",
        "share": 0.1,
        "sigma": 1,
        "hops": 3,
        "generations": 6,
    }
    whole = mg.agent_marks(spotted(), history=True, **settings)
    chunked = mg.agent_marks(da.from_array(spotted(), 23), history=True, **settings)
    np.testing.assert_array_equal(chunked.marks, whole.marks)
    np.testing.assert_array_equal(chunked.agents, whole.agents)
    assert whole.agents[0].mean() == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize(("form", "most"), [("mobile", 1), ("automaton", 7)])
def test_the_population_is_bounded_where_everything_is_a_feature(form, most):
    greedy = {"most_similar": 8, "children": 8, "hops": 100, "generations": 200}
    marks, agents = mg.agent_marks(np.zeros((12, 12)), form=form, history=True, **greedy)
    assert agents.max() == most and marks.max() <= most * len(agents)
    assert form == "automaton" or not agents[201:].any()


def test_agents_from_points_follow_their_own_edge_in_their_own_plane():
    plane = 100 * np.hstack([disc(10, side=40)] * 2)
    points = pd.DataFrame({"z": [1] * 3, "y": [10, 20, 30], "x": [20, 10, 20]})
    marks = mg.agent_marks(np.stack([plane, plane]), points, generations=60).marks
    edge = mg.agent_marks(plane).marks[:, :40] > 0
    assert (marks[1, :, :40] > 0)[edge].mean() > 0.95
    assert not marks[0].any() and not marks[1, :, 40:].any()


def test_points_start_agents_in_their_own_frame():
    frames = mg.Micrograph(np.stack([100 * disc(10, side=40)] * 2), "TYX")
    marks = mg.agent_marks(frames, pd.DataFrame({"frame": [1], "y": [10], "x": [20]})).marks
    assert marks.data.any(axis=(1, 2)).tolist() == [False, True]


def test_the_rim_of_a_region_is_no_edge():
    assert not mg.agent_marks(np.where(disc(10), 5.0, np.nan)).marks.any()


def test_unusable_requests_are_refused():
    with pytest.raises(mg.InputError, match="None of the points"):
        mg.agent_marks(spotted(), [[500, 500]])
    with pytest.raises(mg.InputError, match="nothing is a feature"):
        mg.agent_marks(spotted(), least_similar=7)
    with pytest.raises(mg.InputError, match="GiB"):
        mg.agent_marks(da.zeros((20_000, 20_000), chunks=5000), delta=1, history=True)


@pytest.mark.parametrize(
    "mark", [mg.agent_marks, lambda image: mg.ca_edges(mg.gaussian(image), marks=True)]
)
def test_marks_lead_to_the_pores_of_the_xray_sample(mark):
    image, truth = mg.xray_pores()
    clusters = mg.cluster_marks(mark(image))
    found = mg.fill_outlines(mg.hulls(clusters), image)
    assert mg.object_f1(found.data, truth.data) > 0.85
