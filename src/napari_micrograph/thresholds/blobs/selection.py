"""Choosing among overlapping outlines, and painting the chosen ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from napari_micrograph.core.kernel import kernel
from napari_micrograph.thresholds.blobs.candidates import Candidates
from napari_micrograph.thresholds.blobs.contours import RAYS, along_ray

_UNIT = 160  # radii, at most 1.5, are kept in a byte, so that millions of outlines fit in memory
_MOST_OVERLAP = 0.3
_TOUCHING = 1.4  # the distance of two centres, over the sum of the radii
_RINGS = (0.41, 0.71, 0.91)  # each stands for a third of the area


class Outlines(NamedTuple):
    """Contours in the pixels of the whole image, whose planes are stacked along y."""

    centres: np.ndarray
    frames: np.ndarray  # their offsets are not used
    radii: np.ndarray
    reach: np.ndarray  # no part lies farther from the centre
    scores: np.ndarray

    @classmethod
    def of(cls, found: Candidates, scores: np.ndarray, origin: np.ndarray) -> "Outlines":
        frames = found.frames.astype(np.float32)
        yy, yx, xx = frames[:, 2:].T
        longest = (yy + xx) / 2 + np.hypot((yy - xx) / 2, yx)
        return cls(
            found.seeds + origin + found.frames[:, :2],
            frames,
            np.rint(found.contours * _UNIT).astype(np.uint8),
            (longest * found.contours.max(axis=1) + 1).astype(np.float32),
            scores.astype(np.float32),
        )

    @classmethod
    def joined(cls, parts: Sequence["Outlines"]) -> "Outlines":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> "Outlines":
        return Outlines(*(column[rows] for column in self))


def choose(outlines: Outlines, is_open: np.ndarray | None = None) -> np.ndarray:
    """The rows to keep, by their centres' scan order: best first, unless the place is taken.

    Where `is_open`, an outline may yet lose to one that is not among these. Then it stays and
    displaces none, and those that it overlaps are open too.
    """
    if not len(outlines.scores):
        return np.empty(0, int)
    y, x = outlines.centres.T
    cell_y, cell_x = (outlines.centres // (2 * outlines.reach.max())).astype(int).T
    cells = (cell_y - cell_y.min() + 1, cell_x - cell_x.min() + 1)
    last_in_cell = np.full([c.max() + 2 for c in cells], -1, np.int32)
    is_open = np.zeros(len(y), bool) if is_open is None else is_open.copy()
    kept = _keep_best(outlines, np.lexsort((x, y, -outlines.scores)), is_open, *cells, last_in_cell)
    return np.flatnonzero(kept)[np.lexsort((x[kept], y[kept]))]


def contenders(outlines: Outlines, low: np.ndarray, high: np.ndarray) -> Outlines:
    """Without those that are sure to lose, if no further outline reaches between these corners."""
    room = np.minimum(outlines.centres - low, high - outlines.centres).min(axis=1)
    return outlines.take(np.sort(choose(outlines, room <= outlines.reach)))


def credible(outlines: Outlines) -> np.ndarray:
    """A score below 0 is excused only by a touching neighbour, which hides part of the edge."""
    yy, yx, xx = outlines.frames[:, 2:].T
    radii = np.sqrt(yy * xx - yx**2) * outlines.radii.mean(axis=1) / _UNIT
    doubtful = np.flatnonzero(outlines.scores < 0)
    # The nearest centre is the outline's own.
    gaps, near = KDTree(outlines.centres).query(outlines.centres[doubtful], k=[2, 3, 4])
    sums = radii[doubtful, None] + np.append(radii, 0)[near]
    kept = np.ones(len(radii), bool)
    kept[doubtful] = (gaps < _TOUCHING * sums).any(axis=1)
    return kept


def paint(outlines: Outlines, corner: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Label a tile with the outlines' numbers. A pixel goes to the one that it lies deepest in."""
    labels = np.zeros(shape, np.int32)
    offsets = np.abs(outlines.centres - corner - np.divide(shape, 2)) - np.divide(shape, 2)
    rows = np.flatnonzero(np.maximum(*offsets.T) < outlines.reach)
    _fill_labels(outlines, rows, *corner, np.ones(shape), labels)
    return labels


@kernel
def _depth(outlines: Outlines, i: int, y: float, x: float) -> float:
    """0 at the centre, 1 on the outline."""
    y, x = y - outlines.centres[i, 0], x - outlines.centres[i, 1]
    if y * y + x * x > outlines.reach[i] ** 2:
        return np.inf
    yy, yx, xx = outlines.frames[i, 2], outlines.frames[i, 3], outlines.frames[i, 4]
    u, v = xx * y - yx * x, yy * x - yx * y
    angle = np.arctan2(u, v) * RAYS / (2 * np.pi) + RAYS
    ray = int(angle)
    before, after = outlines.radii[i, ray % RAYS], outlines.radii[i, (ray + 1) % RAYS]
    radius = (before * (ray + 1 - angle) + after * (angle - ray)) / _UNIT
    return np.sqrt(u * u + v * v) / ((yy * xx - yx * yx) * radius)


@kernel
def _keep_best(
    outlines: Outlines,
    order: np.ndarray,
    is_open: np.ndarray,
    cell_y: np.ndarray,
    cell_x: np.ndarray,
    last_in_cell: np.ndarray,
) -> np.ndarray:
    kept, earlier = np.zeros(len(order), np.bool_), np.empty(len(order), np.int32)
    for i in order:
        overlap = 0.0
        for row in range(cell_y[i] - 1, cell_y[i] + 2):
            for column in range(cell_x[i] - 1, cell_x[i] + 2):
                other = last_in_cell[row, column]
                while other >= 0 and overlap <= _MOST_OVERLAP:
                    if not is_open[other]:
                        overlap += _covered(outlines, i, np.int64(other))
                    elif not is_open[i]:
                        is_open[i] = _covered(outlines, i, np.int64(other)) > 0
                    other = earlier[other]
        if overlap <= _MOST_OVERLAP:
            kept[i], earlier[i] = True, last_in_cell[cell_y[i], cell_x[i]]
            last_in_cell[cell_y[i], cell_x[i]] = i
    return kept


@kernel
def _covered(outlines: Outlines, i: int, other: int) -> float:
    """The share of outline `i` that lies in `other`; 1 if it holds the other's centre."""
    y, x = outlines.centres[i, 0], outlines.centres[i, 1]
    other_y, other_x = outlines.centres[other, 0], outlines.centres[other, 1]
    if (y - other_y) ** 2 + (x - other_x) ** 2 > (outlines.reach[i] + outlines.reach[other]) ** 2:
        return 0.0
    if min(_depth(outlines, i, other_y, other_x), _depth(outlines, other, y, x)) < 0.9:
        return 1.0
    shared, area = 0.0, 0.0
    for ray in range(0, RAYS, 2):
        radius = outlines.radii[i, ray] / _UNIT
        for ring in _RINGS:
            dy, dx = along_ray(outlines.frames[i], ray, ring * radius)
            shared += radius**2 * (_depth(outlines, other, y + dy, x + dx) < 1)
            area += radius**2
    return shared / area


@kernel
def _fill_labels(
    outlines: Outlines, rows: np.ndarray, top: int, left: int, least: np.ndarray, labels: np.ndarray
) -> None:
    height, width = labels.shape
    for i in rows:
        cy, cx = int(outlines.centres[i, 0]) - top, int(outlines.centres[i, 1]) - left
        reach = int(outlines.reach[i]) + 1
        for y in range(max(0, cy - reach), min(height, cy + reach + 1)):
            for x in range(max(0, cx - reach), min(width, cx + reach + 1)):
                depth = _depth(outlines, i, float(top + y), float(left + x))
                if depth < least[y, x]:
                    least[y, x], labels[y, x] = depth, i + 1
