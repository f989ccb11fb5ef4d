"""A rule that was learnt from an example, and its use on other images."""

from dataclasses import dataclass

import numpy as np

from napari_micrograph.automata.patterns import (
    Pattern,
    all_patterns,
    pattern_numbers,
    symmetry_classes,
)
from napari_micrograph.chunks import Objects, map_tiles
from napari_micrograph.core import InputError, Model, WholeImage, WholeLabels, method

__all__ = ["LearntRule"]


@dataclass(frozen=True, eq=False)
class LearntRule(Model):
    """Tables that say which 3 × 3 patterns become marks. `learn_rule` makes one.

    Attributes
    ----------
    pattern, level, delta, symmetric
        As given to `learn_rule`, or estimated by it.
    table
        For each pattern of the image, whether the first step marks its centre.
    later_tables
        A row for each later step, with the same for the binary patterns of the marks so far.
    counts
        How often each pattern of the first step occurred in the example.
    score
        The F1 score on the example, with each pixel left out of its own table entry.
    """

    pattern: Pattern
    level: float
    delta: float
    symmetric: bool
    table: np.ndarray
    later_tables: np.ndarray
    counts: np.ndarray
    score: float

    def __post_init__(self) -> None:
        first, later = (len(all_patterns(kind)) for kind in (self.pattern, "binary"))
        shapes = (self.table.shape, self.counts.shape, self.later_tables.shape[1:])
        if shapes != ((first,), (first,), (later,)):
            raise InputError("The rule's tables do not fit its patterns. Learn the rule again.")

    @property
    def steps(self) -> int:
        return 1 + len(self.later_tables)

    def commonest(self, *, marked: bool) -> np.ndarray:
        """The example's patterns that the first step marks, or does not, as 3 × 3 digits.

        The most frequent comes first. Under a symmetric rule, one stands for all of its turns.
        """
        groups = symmetry_classes(self.pattern) if self.symmetric else np.arange(len(self.table))
        counts = np.bincount(groups, self.counts * (self.table == marked))
        order = np.argsort(-counts, kind="stable")
        return all_patterns(self.pattern)[order[: np.count_nonzero(counts)]]

    def mark(self, image: np.ndarray) -> np.ndarray:
        """The marks of one plane in memory."""
        known = np.isfinite(image)
        marks = self.table[pattern_numbers(image, self.pattern, self.level, self.delta)]
        for table in self.later_tables:
            marks = table[patterns_of_marks(marks, known)]
        return (marks & known).astype(np.uint8)


def patterns_of_marks(marks: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The binary patterns that a later step looks at."""
    return pattern_numbers(np.where(known, marks, np.float32(np.nan)), "binary", 0, 0)


@method(title="Apply a learnt rule", menu="automata", chunks=Objects())
def apply_rule(image: WholeImage, rule: LearntRule, /) -> WholeLabels:
    """Mark an image with a rule that was learnt from another.

    Borders reflect. Pixels that are NaN or infinite are not marked.

    Parameters
    ----------
    image
        An image of the same kind and intensity range as the rule's example.
    rule
        A rule from `learn_rule`, or in napari the file that it was saved to.

    Returns
    -------
    marks
        1 on the marked pixels and 0 elsewhere.

    References
    ----------
    S. Bosse, Image Feature Extraction and Marking (AFEML lecture, module C), names the idea. The
    method is ours, after Rosin.

    Examples
    --------
    >>> noisy, clean = mg.noisy_shapes(seed=1)
    >>> rule = mg.learn_rule(noisy, clean).rule
    >>> noisy, clean = mg.noisy_shapes(seed=2)
    >>> bool(np.mean(mg.apply_rule(noisy, rule).data == clean.data) > 0.98)
    True
    """
    return map_tiles(
        lambda tile, block: rule.mark(block)[tile.inner], image, halo=rule.steps, dtype=np.uint8
    )
