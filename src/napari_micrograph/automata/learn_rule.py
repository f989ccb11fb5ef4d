"""Learning an automaton's rule from an example."""

from dataclasses import replace
from typing import Annotated, NamedTuple, get_args

import numpy as np
from annotated_types import Interval

from napari_micrograph.automata.learnt_rule import LearntRule, apply_rule, patterns_of_marks
from napari_micrograph.automata.patterns import Pattern, all_patterns
from napari_micrograph.automata.rule_tables import Example, best_value
from napari_micrograph.chunks import Objects
from napari_micrograph.core import (
    Fit,
    InputError,
    Micrograph,
    Settings,
    WholeImage,
    WholeLabels,
    WholeMask,
    method,
)

_MOST_STEPS = 8
# What a further step, or the larger table of contrast patterns, must remove of the error.
_LEAST_GAIN = 0.01


class Learnt(NamedTuple):
    rule: LearntRule
    learnt_marks: WholeLabels


def _fit(image: Micrograph, marks: Micrograph, settings: Settings) -> Fit:
    example = _example(image, marks, settings.symmetric)
    rule = None
    for pattern in [settings.pattern] if settings.pattern else get_args(Pattern):
        if rule is None or rule.score < 1:
            level, delta = _search(example, pattern, settings.level, settings.delta)
            other = _learn(example, pattern, level, delta, settings.steps)
            rule = other if rule is None or _is_better(other.score, rule.score) else rule
    names = ("pattern", "level", "delta", "steps")
    return Fit({n: getattr(rule, n) for n in names if getattr(settings, n) is None})


@method(
    title="Learn a marking rule",
    menu="automata",
    essential=("pattern", "steps"),
    chunks=Objects(_fit),
)
def learn_rule(
    image: WholeImage,
    marks: WholeMask,
    /,
    *,
    pattern: Pattern | None = None,
    level: float | None = None,
    delta: Annotated[float, Interval(ge=0)] | None = None,
    steps: Annotated[int, Interval(ge=1, le=_MOST_STEPS)] | None = None,
    symmetric: bool = True,
) -> Learnt:
    """Learn from one example which 3 × 3 patterns to mark, as a rule to apply to other images.

    Settings that are left out get the values that best reproduce the marks. A pattern that the
    example lacks is treated like those with the same centre and the same count of each kind of
    neighbour. A large example is sampled in nine windows of 512 × 512 pixels.

    Parameters
    ----------
    image
        The example.
    marks
        The marks wanted for the whole example: any value but 0 marks a pixel.
    pattern
        A binary pattern says which of its pixels are above the level. A contrast pattern says that
        of its centre, and whether each neighbour is darker than it, similar or brighter.
    level
        The intensity that divides dark pixels from bright ones.
    delta
        In a contrast pattern, neighbours that differ by no more than this are similar.
    steps
        Each further step learns a table that corrects the marks of the step before.
    symmetric
        Treat patterns alike that are rotations or reflections of each other, so that a smaller
        example is enough.

    Returns
    -------
    rule
        A `LearntRule`, for `apply_rule` and `save_model`.
    learnt_marks
        What the rule marks in the example.

    References
    ----------
    S. Bosse, Image Feature Extraction and Marking (AFEML lecture, module C), names the idea. The
    method is ours, after Rosin.

    Examples
    --------
    >>> image = np.random.default_rng(0).integers(0, 2, (64, 64))
    >>> next_states = mg.run_automaton(image, rule="life", steps=1).states
    >>> mg.learn_rule(image, next_states).rule.score
    1.0
    """
    assert pattern is not None and level is not None and delta is not None
    rule = _learn(_example(image, marks, symmetric), pattern, level, delta, steps)
    return Learnt(rule, apply_rule(image, rule))


def _example(image: Micrograph, marks: Micrograph, symmetric: bool) -> Example:
    if image.shape != marks.shape:
        raise InputError(
            f"The image and its marks must have the same size, but have {image.shape} and "
            f"{marks.shape} pixels."
        )
    return Example(image, marks, symmetric)


def _is_better(score: float, before: float) -> bool:
    return 1 - score < (1 - before) * (1 - _LEAST_GAIN)


def _search(
    example: Example, pattern: Pattern, level: float | None, delta: float | None
) -> tuple[float, float]:
    """The level and the delta with the best first table, unless they are given."""
    values = np.concatenate([window.ravel() for window in example.windows])

    def best_level(delta: float) -> float:
        if level is not None:
            return level
        return best_value(lambda x: example.first_table(pattern, x, delta).score, values)

    def best_delta(level: float) -> float:
        with np.errstate(invalid="ignore"):
            rises = [np.diff(w, axis=axis).ravel() for w in example.windows for axis in (0, 1)]
        sizes = np.abs(np.concatenate([np.zeros(1, np.float32), *rises]))
        return best_value(lambda x: example.first_table(pattern, level, x).score, sizes)

    if pattern == "binary" or delta is not None:
        return best_level(delta or 0.0), delta or 0.0
    # No pixel is above an infinite level, so the first search looks at contrast alone.
    found = best_level(best_delta(np.inf if level is None else level))
    return found, best_delta(found)


def _learn(
    example: Example, pattern: Pattern, level: float, delta: float, steps: int | None
) -> LearntRule:
    first = example.first_table(pattern, level, delta)
    none = np.empty((0, len(all_patterns("binary"))), bool)
    rule = LearntRule(
        pattern, level, delta, example.symmetric, first.marks, none, first.counts, first.score
    )
    marks = [rule.mark(window) for window in example.windows]
    while rule.steps < (steps or _MOST_STEPS):
        known = map(np.isfinite, example.windows)
        numbers = list(map(patterns_of_marks, marks, known))
        table = example.table("binary", numbers)
        if steps is None and not _is_better(table.score, rule.score):
            break
        later_tables = np.vstack([rule.later_tables, table.marks])
        rule = replace(rule, later_tables=later_tables, score=table.score)
        marks = [table.marks[own] for own in numbers]
    return rule
