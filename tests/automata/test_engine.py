from itertools import product
from types import SimpleNamespace

import dask.array as da
import numpy as np
import pytest
from helpers import random_mask
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import napari_micrograph as mg
from napari_micrograph.chunks import tiling

borders = st.sampled_from(["reflect", "constant", "wrap"])
seeds = st.integers(0, 999)


def footprint(neighbourhood, radius, dimensions):
    steps = np.abs(np.indices((2 * radius + 1,) * dimensions) - radius)
    return (steps.max(axis=0) if neighbourhood == "moore" else steps.sum(axis=0)) <= radius


def weigh_by_place(cell, around, modulus=251):
    """Any neighbour that is wrong or out of order changes the result."""
    total = cell.state
    for place in range(len(around.state)):
        total += (place + 2) * around.state[place]
    cell.state = total % modulus


@pytest.mark.parametrize(
    ("neighbourhood", "radius", "dimensions"),
    [
        ("moore", 4, 1),
        ("moore", 1, 2),
        ("von_neumann", 2, 2),
        ("von_neumann", 1, 3),
        ("moore", 2, 3),
    ],
)
@given(borders, st.lists(st.integers(1, 7), min_size=3, max_size=3), st.integers(0, 9), seeds)
def test_any_neighbourhood_matches_scipy(
    neighbourhood, radius, dimensions, border, shape, steps, seed
):
    cells = expected = np.random.default_rng(seed).integers(0, 251, shape[:dimensions], np.uint8)
    weights = footprint(neighbourhood, radius, dimensions).astype(int)
    weights[(radius,) * dimensions] = 0
    weights[weights > 0] = 2 + np.arange(weights.sum())
    weights[(radius,) * dimensions] = 1
    for _ in range(steps):
        expected = ndimage.correlate(expected.astype(int), weights, mode=border, cval=3) % 251
    shape_of_it = {"neighbourhood": neighbourhood, "radius": radius, "dimensions": dimensions}
    automaton = mg.Automaton(weigh_by_place, border=border, fill=3, **shape_of_it)
    if dimensions == 2:  # a width of 3 or 4 is no colour here
        cells = mg.Micrograph(cells)
    np.testing.assert_array_equal(automaton.run(cells, steps=steps).cells, expected)


@pytest.mark.parametrize(
    ("border", "radius", "dimensions"),
    [("wrap", 4, 1), ("reflect", 1, 2), ("wrap", 1, 2), ("constant", 2, 3), ("wrap", 2, 3)],
)
def test_chunks_and_tiles_change_nothing(border, radius, dimensions, monkeypatch):
    cells = np.random.default_rng(0).integers(0, 251, (3, 37, 50), np.uint8)
    automaton = mg.Automaton(weigh_by_place, radius=radius, dimensions=dimensions, border=border)
    steps = 17 if dimensions < 3 else 3  # tiles exchange their halos every 16 pixels
    stepwise = automaton.run(cells, steps=steps, history=True).history
    lazy = automaton.run(da.from_array(cells, (2, 19, 33)), steps=steps).cells
    assert isinstance(lazy, da.Array)
    np.testing.assert_array_equal(lazy, stepwise[-1])
    monkeypatch.setattr(tiling, "_TILE_PIXELS", 1)
    monkeypatch.setattr(tiling, "_TILE_WIDTH", 20)
    np.testing.assert_array_equal(automaton.run(cells, steps=2).cells, stepwise[2])


def test_phases_run_in_order_on_named_variables():
    def offer(cell, rate):
        cell.offer = rate * cell.heat

    def exchange(cell, around):
        cell.heat += sum(around.offer) - 4 * cell.offer

    def record(cell, limit):
        cell.hot_steps += cell.heat > limit

    diffusion = mg.Automaton(
        exchange, before=offer, after=record, neighbourhood="von_neumann", border="wrap"
    )
    heat, hot_steps = np.random.default_rng(0).random((20, 30)), 0
    start = {"heat": da.from_array(heat, 11), "offer": 0.0, "hot_steps": np.uint8(0)}
    cells = diffusion.run(start, steps=5, rate=0.1, limit=0.5).cells
    for _ in range(5):
        heat = heat + 0.1 * ndimage.laplace(heat, mode="wrap")
        hot_steps += heat > 0.5
    np.testing.assert_allclose(cells["heat"], heat)
    np.testing.assert_array_equal(cells["hot_steps"], hot_steps)
    assert cells["hot_steps"].dtype == np.uint8


def test_differences_of_unsigned_states_do_not_wrap_around():
    def falls(cell, around):
        cell.state = around.state[1] - cell.state < 0

    cells = np.array([5, 200, 3, 3], np.uint8)
    assert mg.Automaton(falls, dimensions=1).run(cells).cells.tolist() == [0, 1, 0, 0]


def classic_step(cells, rule, border, neighbourhood="moore", radius=1):
    shape = footprint(neighbourhood, radius, cells.ndim).astype(int)
    alive = ndimage.correlate(cells.astype(int), shape, mode=border)
    if rule == "life":
        return (alive == 3) | (cells & (alive == 4))
    voters = ndimage.correlate(np.ones(cells.shape, int), shape, mode=border)
    return np.where(2 * alive == voters, cells, 2 * alive > voters)


@pytest.mark.parametrize("rule", ["life", "majority"])
@given(borders, st.integers(1, 12), st.integers(1, 12), seeds)
def test_life_and_majority_match_counting(rule, border, height, width, seed):
    cells = random_mask(seed, (height, width), 0.45)
    run = mg.run_automaton(cells, rule=rule, level=0, border=border, steps=3, history=True)
    for frame in run.history:
        np.testing.assert_array_equal(frame, cells)
        cells = classic_step(cells, rule, border)
    np.testing.assert_array_equal(run.states, run.history[3])


def test_majority_reaches_through_depth_on_request():
    cells = random_mask(0, (6, 9, 10), 0.5)
    settings = {"neighbourhood": "von_neumann", "radius": 3}
    result = mg.run_automaton(cells, through_depth=True, steps=1, **settings).states
    np.testing.assert_array_equal(result, classic_step(cells, "majority", "reflect", **settings))


def test_missing_pixels_have_no_vote():
    image = np.full((5, 5), np.nan)
    image[2, 1:4], image[0, 0] = 1, 0
    np.testing.assert_array_equal(mg.run_automaton(image).states, image == 1)


@given(st.integers(0, 255), seeds)
def test_elementary_rules_follow_their_number(number, seed):
    table = dict(zip(product((1, 0), repeat=3), map(int, f"{number:08b}"), strict=True))
    row = random_mask(seed, 12, 0.5).tolist()
    expected = [table[row[x - 1], row[x], row[(x + 1) % 12]] for x in range(12)]
    settings = {"rule": "elementary", "number": number, "level": 0, "border": "wrap", "steps": 1}
    assert mg.run_automaton([row], **settings).states.tolist() == [expected]


def test_a_glider_goes_round_a_chunked_torus():
    board = np.zeros((20, 20), bool)
    board[[0, 1, 2, 2, 2], [1, 2, 0, 1, 2]] = True
    run = mg.run_automaton(da.from_array(board, 7), rule="life", border="wrap", steps=4 * 19)
    np.testing.assert_array_equal(run.states, np.roll(board, (19, 19), (0, 1)))


@pytest.mark.parametrize("rule", ["popovici", "wongthanavasu"])
def test_edge_rules_wrap_across_chunks(rule):
    image = np.random.default_rng(0).integers(0, 60, (30, 40), np.uint8)
    run = mg.run_automaton(da.from_array(image, 13), rule=rule, delta=30, border="wrap", steps=3)
    tiled = mg.ca_edges(np.tile(image, (3, 3)), rule=rule, delta=30, steps=3)
    np.testing.assert_array_equal(run.states, tiled[30:60, 40:80])


def test_until_stable_stops_at_the_first_fixed_point_of_each_frame():
    frames = mg.Micrograph(np.stack([random_mask(0, (30, 30), 0.5), np.eye(30) > 0], -1), "YXC")
    run = mg.run_automaton(frames, until_stable=True, steps=99, history=True)
    history = run.history.data
    assert run.history.axes == "NYXC" and 1 < run.steps == len(history) - 1 < 99
    assert (history[-1] != history[-2]).any()
    np.testing.assert_array_equal(history[-1], run.states)
    np.testing.assert_array_equal(mg.run_automaton(run.states, level=0).states, run.states)


def test_an_oscillator_stops_at_the_most_steps():
    blinker = np.pad([[1, 1, 1]], 2)
    assert mg.run_automaton(blinker, rule="life", until_stable=True, steps=7).steps == 7


@pytest.mark.parametrize("setting", ["history", "until_stable"])
def test_what_does_not_fit_in_memory_is_refused_unread(setting):
    def unreadable(block):
        raise AssertionError

    huge = da.zeros((100_000, 100_000), dtype="u1", chunks=10_000)
    with pytest.raises(mg.InputError, match="Crop the image"):
        mg.run_automaton(huge.map_blocks(unreadable, meta=huge._meta), **{setting: True})


def test_mistakes_in_a_rule_are_named():
    def misspelt(cell, around):
        cell.state = cell.stat

    cells = np.zeros((5, 5))
    with pytest.raises(mg.InputError, match=r"misspelt cannot be compiled.*variables state"):
        mg.Automaton(misspelt).run(cells)
    with pytest.raises(mg.InputError, match="no setting 'modulo'"):
        mg.Automaton(weigh_by_place).run(cells, modulo=2)
    with pytest.raises(mg.InputError, match="needs the setting 'rate'"):
        mg.Automaton(lambda cell, around, rate: None).run(cells)
    with pytest.raises(mg.InputError, match="needs a volume"):
        mg.Automaton(weigh_by_place, dimensions=3).run(cells)
    with pytest.raises(mg.InputError, match="border must be one of"):
        mg.Automaton(weigh_by_place, border="mirror")


def compare_with_floats(cell, around, limit):
    rise = around.state[0] - cell.state
    wide = (rise < limit) + 2 * (rise <= limit) + 4 * (limit < rise) + 8 * (limit <= rise)
    cell.state = wide + 16 * (cell.state > limit) + 32 * (rise >= -2.5)


@pytest.mark.parametrize("limit", [-2.5, -2.0, 0.0, 3.2, 255.0, 32767.5, -1e12, np.inf, np.nan])
def test_integer_cells_compare_with_floats_as_in_python(limit):
    cells = np.random.default_rng(0).choice(np.array([0, 1, 2, 3, 5, 255], np.uint8), 300)
    expected = []
    for before, own in zip(np.roll(cells, 1).tolist(), cells.tolist(), strict=True):
        cell = SimpleNamespace(state=own)
        compare_with_floats(cell, SimpleNamespace(state=[before]), limit)
        expected.append(cell.state)
    automaton = mg.Automaton(compare_with_floats, dimensions=1, border="wrap")
    assert automaton.run(cells, limit=limit).cells.tolist() == expected
