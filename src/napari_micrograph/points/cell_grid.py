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
_BATCH = 2**17


class CellGrid(NamedTuple):
    """Only occupied cells exist, so memory follows the number of points and not their extent."""

    points: np.ndarray  # sorted by cell
    order: np.ndarray  # each point's row in the input
    keys: np.ndarray  # each cell's place in scan order, rising, with a sentinel at the end
    starts: np.ndarray  # where each cell's points start
    row_steps: np.ndarray  # what to add to a key to reach each row in reach, the nearest first


def cell_grid(points: np.ndarray, groups: np.ndarray, eps: float) -> CellGrid:
    """Sort `points` into cells. Points of different groups are never within reach."""
    count, dimensions = points.shape
    side = 0.99 * eps / sqrt(dimensions)  # the margin absorbs rounding
    columns = run_threads(lambda axis: _cell_numbers(points[:, axis], side), range(dimensions))
    extents = [int(column.max()) + 1 + REACH for column in columns]
    cell_count = prod(extents) * (int(groups.max()) + 1)
    if cell_count >= 2**62:
        raise InputError(f"eps={eps:g} is far below the spacing of these points. Raise it.")
    keys = groups.copy()
    for column, extent in zip(columns, extents, strict=True):
        keys *= extent
        keys += column
    keys, order = _sorted(keys, cell_count)

    in_order = np.empty((count, dimensions))
    run_threads(lambda s: _take(points, order[s], in_order[s]), even_slices(count, _BATCH))
    rows = np.array(list(product(range(-REACH, REACH + 1), repeat=dimensions - 1)))
    rows = rows[np.argsort(np.abs(rows).sum(axis=1), kind="stable")]
    strides = [prod(extents[axis:]) for axis in range(1, dimensions)]
    return CellGrid(in_order, order, *_cells(keys), rows @ strides)


def _cell_numbers(coordinates: np.ndarray, side: float) -> np.ndarray:
    cells = coordinates / side
    np.floor(cells, out=cells)
    low = cells.min()
    if cells.max() - low <= 8 * len(cells):
        cells -= low
        return cells.astype(np.int64)
    # Far outliers: close the empty stretches, but keep them wider than the reach.
    occupied, which = np.unique(cells, return_inverse=True)
    gaps = np.minimum(np.diff(occupied, prepend=low), REACH + 1)
    return np.cumsum(gaps.astype(np.int64))[which]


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
    cell_keys, starts = np.empty(len(keys) + 1, np.int64), np.empty(len(keys) + 1, np.int64)
    count, previous = 0, -1
    for i in range(len(keys)):
        cell_keys[count], starts[count] = keys[i], i
        count += keys[i] != previous
        previous = keys[i]
    cell_keys[count], starts[count] = np.iinfo(np.int64).max, len(keys)
    return cell_keys[: count + 1], starts[: count + 1]
