"""Feret diameters and convex areas.

As in scikit-image, an object's hull runs through the middles of its pixels' sides. Coordinates are
doubled so that those are whole numbers.
"""

import numpy as np

from napari_micrograph.chunks.runs import Runs
from napari_micrograph.core.kernel import kernel
from napari_micrograph.points.ordering import stable_order
from napari_micrograph.points.predicates import convex_ring


@kernel
def hull_corners(
    runs: Runs, order: np.ndarray, starts: np.ndarray, top: int, left: int
) -> tuple[np.ndarray, np.ndarray]:
    """The corners of each object's hull within one tile, and how many each object has."""
    corners, counts = np.empty((6 * len(order), 2), np.int32), np.empty(len(starts) - 1, np.int64)
    ends, total = np.empty((6 * len(order), 2), np.int64), 0
    for i in range(len(counts)):
        size = 0  # `ends` holds the left and right end of each half-row, in scan order
        for run in order[starts[i] : starts[i + 1]]:
            for half in (-1, 0, 1):
                y, wider = 2 * (top + runs.row[run]) + half, half == 0
                first = 2 * (left + runs.start[run]) - wider
                last = 2 * (left + runs.stop[run] - 1) + wider
                at = size - 2 * (ends[size - 1, 0] - y + 1) if size else 0
                if size and at < size:
                    ends[at, 1], ends[at + 1, 1] = (
                        min(ends[at, 1], first),
                        max(ends[at + 1, 1], last),
                    )
                else:
                    ends[size, 0], ends[size, 1], ends[size + 1, 0], ends[size + 1, 1] = (
                        y,
                        first,
                        y,
                        last,
                    )
                    size += 2
        ring = convex_ring(ends[:size])
        for k, corner in enumerate(ring):
            corners[total + k, 0], corners[total + k, 1] = ends[corner, 0], ends[corner, 1]
        counts[i], total = len(ring), total + len(ring)
    return corners[:total].copy(), counts


@kernel
def calipers(
    corners: np.ndarray, pieces: np.ndarray, starts: np.ndarray, aspect: float
) -> np.ndarray:
    """Per object: its greatest and least Feret diameter, and the pixels in its hull.

    `pieces` are the ranges of `corners` that came from single tiles, sorted by object.
    """
    sizes = np.empty((len(starts) - 1, 3))
    for i in range(len(sizes)):
        hull = corners[pieces[starts[i], 0] : pieces[starts[i], 1]].astype(np.int64)
        if starts[i + 1] - starts[i] > 1:
            hull = _merged_hull(corners, pieces[starts[i] : starts[i + 1]])
        sizes[i, 0], sizes[i, 1] = _ferets(hull, aspect)
        sizes[i, 2] = _pixels_inside(hull)
    return sizes


@kernel
def _merged_hull(corners: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    rows = np.array([row for piece in pieces for row in range(piece[0], piece[1])])
    points = corners[rows].astype(np.int64)
    points = points[stable_order((points[:, 0] << 32) + points[:, 1])]
    return points[convex_ring(points)]


@kernel
def _ferets(hull: np.ndarray, aspect: float) -> tuple[float, float]:
    longest, narrowest = 0.0, np.inf
    for i in range(len(hull)):
        along_y, along_x = aspect * (hull[i - 1, 0] - hull[i, 0]), hull[i - 1, 1] - hull[i, 1]
        width = 0.0
        for j in range(len(hull)):
            dy, dx = aspect * (hull[j, 0] - hull[i, 0]), hull[j, 1] - hull[i, 1]
            longest = max(longest, dy * dy + dx * dx)
            width = max(width, abs(dy * along_x - dx * along_y))
        narrowest = min(narrowest, width / np.sqrt(along_y * along_y + along_x * along_x))
    return np.sqrt(longest) / 2, narrowest / 2


@kernel
def _pixels_inside(hull: np.ndarray) -> int:
    """Each row adds its last column on the way down, and takes off its first on the way up."""
    count = 0
    for i in range(len(hull)):
        y0, x0, y1, x1 = hull[i - 1, 0], hull[i - 1, 1], hull[i, 0], hull[i, 1]
        for row in range((min(y0, y1) + 1) // 2, (max(y0, y1) + 1) // 2):
            column = (x0 + (x1 - x0) * (2 * row - y0) / (y1 - y0)) / 2
            count += int(np.floor(column)) + 1 if y1 > y0 else -int(np.ceil(column))
    return count
