import numpy as np
import pytest
from helpers import disc
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import napari_micrograph as mg

images = arrays(st.sampled_from(["u1", "i1", "u2", "i2"]), array_shapes(min_dims=2, max_dims=2))


def step(image, rule, delta):
    """The next states and the marks, cell by cell."""
    padded = np.pad(image, 1, "symmetric").tolist()
    states, marks = np.zeros_like(image), np.zeros(image.shape, bool)
    for y, x in np.ndindex(image.shape):
        own = padded[y + 1][x + 1]
        around = [padded[y][x + 1], padded[y + 2][x + 1], padded[y + 1][x], padded[y + 1][x + 2]]
        if rule == "popovici":
            marks[y, x] = not all(abs(other - own) < delta for other in around)
            states[y, x] = own * marks[y, x]
        else:
            states[y, x] = min(own, max(own, *around) - min(own, *around))
            marks[y, x] = states[y, x] >= delta
    return states, marks


@pytest.mark.parametrize("rule", ["popovici", "wongthanavasu"])
@given(images, st.sampled_from([0.5, 1, 30, 200.5, 70_000]), st.integers(1, 3))
def test_rules_match_a_cell_by_cell_reference(rule, image, delta, steps):
    expected = image
    for _ in range(steps):
        expected = step(expected, rule, delta)[0]
    for pixels in (image, image.astype(np.float32)):
        result = mg.ca_edges(pixels, rule=rule, delta=delta, steps=steps)
        assert result.dtype == pixels.dtype
        np.testing.assert_array_equal(result, expected)
        marks = mg.ca_edges(pixels, rule=rule, delta=delta, marks=True)
        np.testing.assert_array_equal(marks, step(image, rule, delta)[1])


def test_marking_finds_black_pixels_on_an_edge():
    image = np.array([[0, 0, 9, 9]])
    assert mg.ca_edges(image, delta=5).tolist() == [[0, 0, 9, 0]]
    assert mg.ca_edges(image, delta=5, marks=True).tolist() == [[False, True, True, False]]


def test_estimated_delta_lies_between_noise_and_edge():
    clean = 50 + 100.0 * disc(20, side=200)
    noisy = clean + np.random.default_rng(0).normal(0, 3, clean.shape)
    expected = mg.ca_edges(clean, delta=50, marks=True)
    np.testing.assert_array_equal(mg.ca_edges(noisy, marks=True), expected)
