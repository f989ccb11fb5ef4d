"""The 3 × 3 patterns that a learnt rule tells apart, each numbered by its digits in scan order."""

from functools import cache
from typing import Any, Literal

import numpy as np

from napari_micrograph.automata.automaton import Automaton
from napari_micrograph.automata.grid import Grid
from napari_micrograph.core.intensities import as_float32

Pattern = Literal["binary", "contrast"]

# Binary: each pixel is 1 above the level. Contrast: the centre is 1 above the level, and each
# neighbour is 0, 1 or 2 if it is darker than, similar to or brighter than the centre.
_DIGIT_RANGES = {"binary": (2,) * 9, "contrast": (3, 3, 3, 3, 2, 3, 3, 3, 3)}
CENTRE = 4


def pattern_numbers(image: np.ndarray, pattern: Pattern, level: float, delta: float) -> np.ndarray:
    """The number of each pixel's pattern. A neighbour without a value is taken for the centre."""
    grid = Grid(_NUMBER[pattern], state=as_float32(image))
    return grid.advance(level=np.float32(level), delta=np.float32(delta))["state"].astype(np.uint16)


@cache
def all_patterns(pattern: Pattern) -> np.ndarray:
    """The 3 × 3 digits of each number."""
    return np.argwhere(np.ones(_DIGIT_RANGES[pattern])).reshape(-1, 3, 3)


@cache
def symmetry_classes(pattern: Pattern) -> np.ndarray:
    """For each pattern, the lowest number among its rotations and reflections."""
    turned = [np.rot90(all_patterns(pattern), turns, (1, 2)) for turns in range(4)]
    variants = (v.reshape(-1, 9).T for t in turned for v in (t, t[:, ::-1]))
    return np.min([np.ravel_multi_index(tuple(v), _DIGIT_RANGES[pattern]) for v in variants], 0)


@cache
def families(pattern: Pattern) -> list[np.ndarray]:
    """Ever finer groupings: all patterns, by the centre, and by the count of each digit too."""
    digits = all_patterns(pattern).reshape(-1, 9)
    centre, zeros, twos = digits[:, CENTRE], (digits == 0).sum(axis=1), (digits == 2).sum(axis=1)
    return [np.zeros_like(centre), centre, 100 * centre + 10 * zeros + twos]


def _binary(cell: Any, around: Any, level: float) -> None:
    number, own = 0, cell.state > level
    for k, other in enumerate(around.state):
        if k == CENTRE:
            number = 2 * number + own
        number = 2 * number + (other > level if np.isfinite(other) else own)
    cell.state = number


def _contrast(cell: Any, around: Any, level: float, delta: float) -> None:
    number = 0
    for k, other in enumerate(around.state):
        if k == CENTRE:
            number = 2 * number + (cell.state > level)
        rise = other - cell.state if np.isfinite(other) else np.float32(0)
        number = 3 * number + 1 + int(rise > delta) - int(rise < -delta)
    cell.state = number


_NUMBER = {"binary": Automaton(_binary), "contrast": Automaton(_contrast)}
