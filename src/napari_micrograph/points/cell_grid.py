"""Points sorted into grid cells so small that the points of one cell are all neighbours."""

from itertools import product
from math import prod, sqrt
from typing import NamedTuple

import numpy as np

from napari_micrograph.chunks import even_slices, run_threads
from napari_micrograph.core import InputError
from napari_micrograph.core.kernel import kernel

# Points within eps of each other are at most this many cells apart along any axis.
REACH = 2
_SENTINELS = 2 * REACH + 1
_BATCH = 2**17


class CellGrid(NamedTuple):
    """Only occupied cells exist, so memory follows the number of points and not their extent."""

    points: np.ndarray  # sorted by cell
    order: np.ndarray  # each point's row in the input
    keys: np.ndarray  # each cell's place in scan order, rising, with sentinels at the end
    starts: np.ndarray  # where each cell's points start
    row_steps: np.ndarray  # what to add to a key to reach each row in reach, the nearest first


def cell_grid(points: np.ndarray, groups: np.ndarray, eps: float) -> CellGrid:
    """Sort `points` into cells. Points of different groups are never within reach."""
    count, dimensions = points.shape
    side = 0.99 * eps / sqrt(dimensions)  # the margin absorbs rounding
    binned, corners = points, np.floor(_corners(points) / side)
    if np.ptp(corners, axis=0).max() > 8 * count:
        binned = side * (np.column_stack([_without_gaps(c / side) for c in points.T]) + 0.5)
        corners = np.floor(_corners(binned) / side)
    extents = [int(span) + 1 + REACH for span in np.ptp(corners, axis=0)]
    cell_count = prod(extents) * (int(groups.max()) + 1)
    if cell_count >= 2**62:
        raise InputError(f"eps={eps:g} is far below the spacing of these points. Raise it.")
    keys, batches = np.empty(count, np.int64), even_slices(count, _BATCH)
    layout = (side, corners[0], np.array(extents))
    run_threads(lambda s: _fill_keys(binned[s], groups[s], *layout, keys[s]), batches)
    keys, order = _sorted(keys, cell_count)

    in_order = np.empty((count, dimensions))
    run_threads(lambda s: _take(points, order[s], in_order[s]), batches)
    rows = np.array(list(product(range(-REACH, REACH + 1), repeat=dimensions - 1)))
    rows = rows[np.argsort(np.abs(rows).sum(axis=1), kind="stable")]
    strides = [prod(extents[axis:]) for axis in range(1, dimensions)]
    cell_keys, starts = _cells(keys)
    return CellGrid(in_order, order, cell_keys, starts, rows @ strides)


def _without_gaps(positions: np.ndarray) -> np.ndarray:
    """Cell numbers with the empty stretches before far outliers cut to just beyond the reach."""
    occupied, which = np.unique(np.floor(positions), return_inverse=True)
    return np.cumsum(np.minimum(np.diff(occupied, prepend=occupied[0]), REACH + 1))[which]


@kernel
def _corners(points: np.ndarray) -> np.ndarray:
    corners = np.empty((2, points.shape[1]))
    for axis in range(points.shape[1]):
        low = high = points[0, axis]
        for i in range(len(points)):
            low, high = min(low, points[i, axis]), max(high, points[i, axis])
        corners[0, axis], corners[1, axis] = low, high
    return corners


@kernel
def _fill_keys(
    points: np.ndarray,
    groups: np.ndarray,
    side: float,
    first: np.ndarray,
    extents: np.ndarray,
    keys: np.ndarray,
) -> None:
    for i in range(len(points)):
        key = groups[i]
        for axis in range(len(extents)):
            key = key * extents[axis] + np.int64(np.floor(points[i, axis] / side) - first[axis])
        keys[i] = key


def _sorted(keys: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    bits = len(keys).bit_length()
    if limit << bits >= 2**63:
        order = np.argsort(keys)
        return keys[order], order
    # Sorting keys that carry their row in the low bits is several times faster than argsort.
    keys <<= bits
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & ((1 << bits) - 1)
    keys >>= bits
    return keys, order


@kernel
def _take(points: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(order)):
        for axis in range(points.shape[1]):
            out[i, axis] = points[order[i], axis]


@kernel
def _cells(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cell_keys, starts = (
        np.empty(len(keys) + _SENTINELS, np.int64),
        np.empty(len(keys) + 1, np.int64),
    )
    count, previous = 0, -1
    for i in range(len(keys)):
        cell_keys[count], starts[count] = keys[i], i
        count += keys[i] != previous
        previous = keys[i]
    cell_keys[count : count + _SENTINELS], starts[count] = np.iinfo(np.int64).max, len(keys)
    return cell_keys[: count + _SENTINELS], starts[: count + 1]


@kernel
def subset(grid: CellGrid, keep: np.ndarray) -> CellGrid:
    """The same grid with only some of its points."""
    rows, keys = np.empty(keep.sum() + 1, np.int64), np.empty(keep.sum() + 1, np.int64)
    count = cell = 0
    for i in range(len(keep)):  # free of branches, which would be unpredictable here
        cell += i == grid.starts[cell + 1]
        rows[count], keys[count] = i, grid.keys[cell]
        count += keep[i]
    rows, points = rows[:count], np.empty((count, grid.points.shape[1]))
    _take(grid.points, rows, points)
    cell_keys, starts = _cells(keys[:count])
    return CellGrid(points, grid.order[rows], cell_keys, starts, grid.row_steps)
