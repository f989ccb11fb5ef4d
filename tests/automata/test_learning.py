from pathlib import Path

import numpy as np
import pytest
from helpers import random_mask, spotted
from scipy import ndimage

import napari_micrograph as mg
from napari_micrograph.automata.patterns import symmetry_classes

VERSION_1 = Path(__file__).parents[1] / "files" / "model-version-1.npz"


def life(cells):
    alive = ndimage.correlate(cells.astype(int), np.ones((3, 3), int))
    return (alive == 3) | (cells & (alive == 4))


def test_turns_and_mirrors_leave_the_102_known_classes():
    assert len(set(symmetry_classes("binary"))) == 102


def test_life_is_recovered_exactly_and_survives_saving(tmp_path):
    example, unseen = random_mask(0, (128, 128), 0.5), random_mask(1, (90, 70), 0.3)
    mg.save_model(mg.learn_rule(example, life(example)).rule, tmp_path / "life.npz")
    rule = mg.open_model(tmp_path / "life.npz")
    assert (rule.pattern, rule.steps) == ("binary", 1)
    np.testing.assert_array_equal(mg.apply_rule(unseen, rule), life(unseen))
    assert {int(digits.sum()) for digits in rule.commonest(marked=True)} == {3, 4}


def test_a_rule_with_a_direction_needs_symmetry_off():
    def shifted(cells):
        return ndimage.shift(cells, (0, 1), order=0, mode="nearest")

    example, unseen = random_mask(0, (128, 128), 0.5), random_mask(1, (40, 40), 0.5)
    rule = mg.learn_rule(example, shifted(example), symmetric=False).rule
    np.testing.assert_array_equal(mg.apply_rule(unseen, rule), shifted(unseen))
    assert mg.learn_rule(example, shifted(example)).rule.score < 0.8


def test_the_level_of_a_rule_on_grey_values_is_recovered():
    example, unseen = np.random.default_rng(0).integers(0, 256, (2, 128, 128), np.uint8)
    rule = mg.learn_rule(example, ndimage.median_filter(example, 3) > 141).rule
    assert rule.level == 141
    np.testing.assert_array_equal(
        mg.apply_rule(unseen, rule), ndimage.median_filter(unseen, 3) > 141
    )


def test_the_delta_of_an_edge_rule_is_recovered():
    example, unseen = spotted((400, 400), seed=1), spotted(seed=2)
    rule = mg.learn_rule(example, mg.ca_edges(example, delta=25, marks=True)).rule
    assert (rule.pattern, rule.delta) == ("contrast", 24)
    assert (mg.apply_rule(unseen, rule) == mg.ca_edges(unseen, delta=25, marks=True)).mean() > 0.999


def test_a_learnt_rule_removes_noise_better_than_a_median():
    rule = mg.learn_rule(*mg.noisy_shapes(seed=1)).rule
    noisy, clean = (part.data for part in mg.noisy_shapes(seed=2))
    error = np.mean(mg.apply_rule(noisy, rule) != clean)
    assert error < 0.025 and error < 0.6 * np.mean((ndimage.median_filter(noisy, 3) > 0) != clean)


def test_marks_on_missing_pixels_teach_nothing():
    example = random_mask(0, (128, 128), 0.5)
    image, marks = example.astype(float), life(example)
    image[:40], marks[:41] = np.nan, True
    assert mg.learn_rule(image, marks).rule.score == 1


def test_marks_of_another_size_are_refused():
    with pytest.raises(mg.InputError, match="same size"):
        mg.learn_rule(spotted(), np.ones((5, 5)))


def test_a_model_of_format_version_1_opens_and_applies():
    cells = random_mask(2, (30, 40), 0.4)
    np.testing.assert_array_equal(mg.apply_rule(cells, mg.open_model(VERSION_1)), life(cells))
