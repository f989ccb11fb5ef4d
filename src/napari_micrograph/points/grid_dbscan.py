"""Exact DBSCAN on a grid of cells, with no neighbour lists.

Each kernel sweeps a stretch of cells in scan order. It keeps a cursor in every row within reach,
and those only ever move forward, so no cell is searched for.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from napari_micrograph.chunks import even_slices, run_threads
from napari_micrograph.core.kernel import inline_kernel, kernel
from napari_micrograph.core.union_find import find, number_sets, union
from napari_micrograph.points.cell_grid import REACH, CellGrid, cell_grid, subset
from napari_micrograph.points.k_distance import ROUNDING

_CELLS_PER_TASK = 2**15


def grid_dbscan(
    points: np.ndarray, groups: np.ndarray, eps: float, min_points: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cluster, or −1, and the index of its role in `ROLES`."""
    if not len(points):
        return np.empty(0, np.int64), np.empty(0, np.int8)
    grid, limit = cell_grid(points, groups, eps), eps * eps * ROUNDING
    near_rows = np.empty(len(points), np.uint32)
    run_threads(lambda t: _find_cores(grid, *t, limit, min_points, near_rows), _stretches(grid))
    is_core = near_rows == 0
    cores, others = run_threads(lambda keep: subset(grid, keep), (is_core, ~is_core))

    # Threads link cells within their own stretch only; the seams between stretches follow.
    parent = np.arange(len(cores.starts) - 1)
    run_threads(lambda t: _link_cells(cores, *t, t[0], limit, parent), _stretches(cores))
    for start, stop in _stretches(cores)[1:]:
        beyond = np.searchsorted(cores.keys, cores.keys[start] + cores.row_steps.max() + REACH)
        _link_cells(cores, start, min(int(beyond), stop), 0, limit, parent)
    cell_sets, count = number_sets(parent)
    core_sets = np.repeat(cell_sets, np.diff(cores.starts))

    coded = np.empty(len(points), np.int64)  # 2 * set + is_core, or −1 for noise
    coded[cores.order] = 2 * core_sets + 1
    search = (near_rows[~is_core], cores, core_sets, limit)
    run_threads(lambda t: _attach(others, *t, *search, coded), _stretches(others))
    return _decode(coded, count)


def _stretches(grid: CellGrid) -> list[tuple[int, int]]:
    cells = even_slices(len(grid.starts) - 1, _CELLS_PER_TASK)
    return [(part.start, part.stop) for part in cells if part.stop]


@inline_kernel
def _squared_distance(these: np.ndarray, i: int, those: np.ndarray, j: int) -> float:
    total = (these[i, 0] - those[j, 0]) ** 2 + (these[i, 1] - those[j, 1]) ** 2
    return total + (these[i, 2] - those[j, 2]) ** 2 if these.shape[1] == 3 else total


@inline_kernel
def _cursors(grid: CellGrid, key: int) -> np.ndarray:
    return np.searchsorted(grid.keys, key + grid.row_steps - REACH)


@inline_kernel
def _cells_near(keys: np.ndarray, key: int, cursors: np.ndarray, row: int) -> tuple[int, int]:
    """The cells of one row whose keys are within reach of `key`."""
    first = max(cursors[row], 0)  # tells the compiler that no index counts from the end
    # Counting is free of branches, which would be unpredictable; sentinels follow the last key.
    while keys[first + 3] < key - REACH:
        first += 4
    behind = 0
    for k in range(3):
        behind += keys[first + k] < key - REACH
    cursors[row] = first = first + behind
    near = 0
    for k in range(2 * REACH + 1):
        near += keys[first + k] <= key + REACH
    return first, first + near


@kernel
def _find_cores(
    grid: CellGrid, start: int, stop: int, limit: float, min_points: int, near_rows: np.ndarray
) -> None:
    """Note 0 for a core point, and for any other a bit for each row that holds a neighbour."""
    points, _, keys, starts, row_steps = grid
    cursors = _cursors(grid, keys[start])
    ranges = np.empty((len(row_steps), 2), np.uint64)  # found only when a point needs them
    for cell in range(start, stop):
        crowded, known = starts[cell + 1] - starts[cell] >= min_points, 0
        for i in range(starts[cell], starts[cell + 1]):
            count, row, bits = min_points * crowded, 0, 0
            while count < min_points and row < len(row_steps):
                if row == known:
                    first, last = _cells_near(keys, keys[cell] + row_steps[row], cursors, row)
                    ranges[row, 0], ranges[row, 1], known = starts[first], starts[last], row + 1
                found = 0
                for j in range(ranges[row, 0], ranges[row, 1]):
                    found += _squared_distance(points, i, points, j) <= limit
                count, bits, row = count + found, bits | (found > 0) << row, row + 1
            near_rows[i] = bits * (count < min_points)  # a point is its own neighbour


@kernel
def _link_cells(
    cores: CellGrid, start: int, stop: int, floor: int, limit: float, parent: np.ndarray
) -> None:
    """Unite each cell with the earlier ones, from `floor` on, whose points touch its own."""
    points, _, keys, starts, row_steps = cores
    cursors = _cursors(cores, keys[start])
    for cell in range(start, stop):
        root = find(parent, cell)
        for row in range(len(row_steps)):
            if row_steps[row] > 0:
                continue
            first, last = _cells_near(keys, keys[cell] + row_steps[row], cursors, row)
            for other in range(max(first, floor), min(last, cell)):
                if find(parent, other) != root and _cells_touch(points, starts, cell, other, limit):
                    union(parent, other, root)
                    root = find(parent, root)


@inline_kernel
def _cells_touch(points: np.ndarray, starts: np.ndarray, a: int, b: int, limit: float) -> bool:
    if (starts[a + 1] - starts[a]) * (starts[b + 1] - starts[b]) > 1024:
        return _crowds_touch(
            points[starts[a] : starts[a + 1]], points[starts[b] : starts[b + 1]], limit
        )
    for i in range(starts[a], starts[a + 1]):
        for j in range(starts[b], starts[b + 1]):
            if _squared_distance(points, i, points, j) <= limit:
                return True
    return False


@kernel
def _crowds_touch(these: np.ndarray, those: np.ndarray, limit: float) -> bool:
    """Whether any pair is close, skipping points that are far from all of the other's box."""
    low, high = those[0].copy(), those[0].copy()
    for point in those:
        for axis in range(len(point)):
            low[axis], high[axis] = min(low[axis], point[axis]), max(high[axis], point[axis])
    for i, point in enumerate(these):
        gap = 0.0
        for axis in range(len(point)):
            gap += max(low[axis] - point[axis], point[axis] - high[axis], 0.0) ** 2
        for j in range(len(those) if gap <= limit else 0):
            if _squared_distance(these, i, those, j) <= limit:
                return True
    return False


@kernel
def _attach(
    others: CellGrid,
    start: int,
    stop: int,
    near_rows: np.ndarray,
    cores: CellGrid,
    core_sets: np.ndarray,
    limit: float,
    coded: np.ndarray,
) -> None:
    """Give each point that is not core to the nearest core point, or to the first of equals."""
    points, _, keys, starts, row_steps = cores
    cursors = _cursors(cores, others.keys[start])
    for cell in range(start, stop):
        for i in range(others.starts[cell], others.starts[cell + 1]):
            nearest, least, bound = -1, np.inf, limit
            bits = np.int64(near_rows[i])
            while bits:
                row, bits = trailing_zeros(bits), bits & (bits - 1)
                first, last = _cells_near(keys, others.keys[cell] + row_steps[row], cursors, row)
                for j in range(starts[first], starts[last]):
                    distance = _squared_distance(others.points, i, points, j)
                    if distance <= bound and (
                        distance * ROUNDING < least or _comes_first(points, j, nearest)
                    ):
                        nearest, least, bound = j, distance, min(limit, distance * ROUNDING)
            coded[others.order[i]] = 2 * core_sets[nearest] if nearest >= 0 else -1


@inline_kernel
def _comes_first(points: np.ndarray, i: int, j: int) -> bool:
    axis = 0
    while axis < points.shape[1] - 1 and points[i, axis] == points[j, axis]:
        axis += 1
    return points[i, axis] < points[j, axis]


@kernel
def _decode(coded: np.ndarray, sets: int) -> tuple[np.ndarray, np.ndarray]:
    """Number the clusters in the order of their first core points."""
    numbers, count = np.full(sets, -1, np.int32), 0
    for code in coded:
        if code >= 0 and code & 1 and numbers[code >> 1] < 0:
            numbers[code >> 1] = count
            count += 1
    roles = np.empty(len(coded), np.int8)
    for i, code in enumerate(coded):
        roles[i] = 0 if code < 0 else 1 + (code & 1)
        coded[i] = -1 if code < 0 else numbers[code >> 1]
    return coded, roles
