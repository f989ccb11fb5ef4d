"""The marked pixels around a marked pixel, nearest first.

A search stops as soon as it has found enough. Only sparse marks need a long search, and those are
few, so the cost hardly grows with the radius.
"""

from math import prod

import numpy as np

from napari_micrograph.chunks.runs import as_volume
from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.core.kernel import kernel
from napari_micrograph.points.k_distance import ROUNDING

_MOST_OFFSETS = 5_000_000


class Ball:
    """The steps to all pixels of an image within `radius`, by distance and then in scan order."""

    def __init__(self, image: Micrograph, radius: float) -> None:
        axes = image.spatial_axes
        spacing = np.array(image.spacing(axes))
        self.reach = tuple(
            min(int(radius * ROUNDING / step), image.sizes[axis] - 1)
            for axis, step in zip(axes, spacing, strict=True)
        )
        if prod(2 * r + 1 for r in self.reach) > _MOST_OFFSETS:
            raise InputError(
                f"eps={radius:g} spans more than {_MOST_OFFSETS:,} pixels. "
                "Lower it, or cluster the marks as points with dbscan."
            )
        steps = np.argwhere(np.ones([2 * r + 1 for r in self.reach], bool)) - self.reach
        squared = ((steps * spacing) ** 2).sum(axis=1)
        order = np.argsort(squared.round(9), kind="stable")
        order = order[squared[order] <= radius * radius * ROUNDING]
        self.offsets = np.pad(steps[order], ((0, 0), (3 - len(axes), 0)))
        self.distances = np.sqrt(squared[order])

    def steps_to_find(self, marks: np.ndarray, count: int) -> np.ndarray:
        """Per marked pixel, how many steps find `count` pixels of its value; 0 if none do."""
        if count > len(self.offsets):
            return np.zeros(marks.shape, np.int32)
        padded, steps, inside = self._padded(marks)
        return _steps_to_find(padded.ravel(), steps, count).reshape(padded.shape)[inside]

    def spread(self, labels: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """`labels`, where each unlabelled mark has that of the nearest mark of its value."""
        padded, steps, inside = self._padded(marks)
        if not labels.any():
            return labels
        spread = _spread(self._padded(labels)[0].ravel(), padded.ravel(), steps)
        return spread.reshape(padded.shape)[inside]

    def _padded(self, block: np.ndarray) -> tuple[np.ndarray, np.ndarray, tuple[slice, ...]]:
        """The block in a frame of zeros, so that steps need no check; its flat steps; its place."""
        padded = np.pad(block, [(r, r) for r in self.reach])
        _, height, width = as_volume(padded).shape
        inside = tuple(slice(r, r + n) for r, n in zip(self.reach, block.shape, strict=True))
        return padded, self.offsets @ (height * width, width, 1), inside


@kernel
def _steps_to_find(marks: np.ndarray, steps: np.ndarray, count: int) -> np.ndarray:
    taken = np.zeros(len(marks), np.int32)
    for i in range(len(marks)):
        value, missing = marks[i], count
        if value:
            for k in range(len(steps)):
                missing -= marks[np.uint64(i + steps[k])] == value
                if missing == 0:
                    taken[i] = k + 1
                    break
    return taken


@kernel
def _spread(labels: np.ndarray, marks: np.ndarray, steps: np.ndarray) -> np.ndarray:
    spread = labels.copy()
    for i in range(len(marks)):
        if (marks[i] != 0) & (labels[i] == 0):
            for step in steps:
                if labels[i + step] and marks[i + step] == marks[i]:
                    spread[i] = labels[i + step]
                    break
    return spread
