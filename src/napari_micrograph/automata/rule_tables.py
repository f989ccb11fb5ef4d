"""The best rule table for the patterns in an example, and the search for the best patterns."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from napari_micrograph.automata.patterns import (
    Pattern,
    all_patterns,
    families,
    pattern_numbers,
    symmetry_classes,
)
from napari_micrograph.chunks import run_threads, sample_windows
from napari_micrograph.core import Micrograph
from napari_micrograph.core.intensities import check_single_precision

# A pattern's family counts as this many further sightings of it. Below 1, a single sighting
# outweighs it, so that an example without errors is always reproduced.
_FAMILY_WEIGHT = 0.5
_UNMARKED, _MARKED, _IGNORED = range(3)
_CANDIDATES = 12


class Table(NamedTuple):
    marks: np.ndarray
    counts: np.ndarray
    score: float


class Example:
    """Windows of an image with their wanted marks. Only complete neighbourhoods count."""

    def __init__(self, image: Micrograph, marks: Micrograph, symmetric: bool) -> None:
        self.symmetric = symmetric
        images, wanted = (sample_windows(part, side=512, count=9) for part in (image, marks))
        check_single_precision(images)
        self.windows = [window.astype(np.float32) for window in images]
        self._wanted = [
            np.where(_has_all_neighbours(window), own != 0, np.uint16(_IGNORED))
            for window, own in zip(self.windows, wanted, strict=True)
        ]

    def first_table(self, pattern: Pattern, level: float, delta: float) -> Table:
        numbers = run_threads(lambda w: pattern_numbers(w, pattern, level, delta), self.windows)
        return self.table(pattern, numbers)

    def table(self, pattern: Pattern, numbers: Sequence[np.ndarray]) -> Table:
        """The table with the best F1 score, given the pattern of each pixel of each window."""
        size = len(all_patterns(pattern))
        tallies = sum(
            np.bincount((3 * own + wanted).ravel(), minlength=3 * size)
            for own, wanted in zip(numbers, self._wanted, strict=True)
        )
        misses, hits = np.reshape(tallies, (size, 3)).T[[_UNMARKED, _MARKED]]
        classes = symmetry_classes(pattern) if self.symmetric else np.arange(size)
        # The chance of a mark: as it is, without one marked pixel, and without an unmarked one.
        own_hit, own_pixel = np.array([[0], [1], [0]]), np.array([[0], [1], [1]])
        chance = np.zeros((3, size))
        for groups in (*families(pattern), classes):
            marked, seen = (np.bincount(groups, n)[groups] for n in (hits, hits + misses))
            chance = (marked - own_hit).clip(0) + _FAMILY_WEIGHT * chance
            chance /= (seen - own_pixel).clip(0) + _FAMILY_WEIGHT
        # F1 is greatest if a pattern is marked from a chance of half that F1 on.
        score = 0.0
        for _ in range(5):
            found, wrong = hits @ (chance[1] > score / 2), misses @ (chance[2] > score / 2)
            score = float(2 * found / max(found + wrong + hits.sum(), 1))
        return Table(chance[0] > (score / 2 or 0.5), hits + misses, score)


def _has_all_neighbours(window: np.ndarray) -> np.ndarray:
    known = np.pad(np.isfinite(window), 1)
    rows = known[:-2] & known[1:-1] & known[2:]
    return rows[:, :-2] & rows[:, 1:-1] & rows[:, 2:]


def best_value(score: Callable[[float], float], values: np.ndarray) -> float:
    """The one of `values` that scores highest, searched from coarse to fine."""
    score = cache(score)
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if not len(distinct):
        return 0.0
    # Evenly spaced in rank and in size, since what is wanted may be common or rare.
    shares = np.linspace(0, 1, _CANDIDATES)
    by_rank = np.searchsorted(np.cumsum(counts), shares * counts.sum())
    by_size = np.searchsorted(distinct, distinct[0] + shares * np.ptp(distinct))
    tried = np.union1d(by_rank, by_size).clip(max=len(distinct) - 1)
    while True:
        best = int(np.argmax([score(float(value)) for value in distinct[tried]]))
        low, middle, high = tried[[max(best - 1, 0), best, min(best + 1, len(tried) - 1)]]
        if max(middle - low, high - middle) <= 1:
            return float(distinct[middle])
        tried = np.unique([low, (low + middle) // 2, middle, (middle + high) // 2, high])
