"""Exact DBSCAN on a grid of cells, with no neighbour lists.

Each kernel sweeps a stretch of cells in scan order. It keeps a cursor in every row within reach,
and those only ever move forward, so no cell is searched for.
"""

import numpy as np

from napari_micrograph.chunks import even_slices, run_threads
from napari_micrograph.core.kernel import inline_kernel, kernel
from napari_micrograph.core.union_find import find, number_sets, union
from napari_micrograph.points.cell_grid import REACH, CellGrid, cell_grid
from napari_micrograph.points.k_distance import ROUNDING

_CELLS_PER_TASK = 2**15


def grid_dbscan(
    points: np.ndarray, groups: np.ndarray, eps: float, min_points: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's cluster, or −1, and the index of its role in `ROLES`."""
    if not len(points):
        return np.empty(0, np.int64), np.empty(0, np.int8)
    grid = cell_grid(points, groups, eps)
    cells, limit = len(grid.keys) - 1, eps * eps * ROUNDING
    tasks = even_slices(cells, _CELLS_PER_TASK)

    is_core, has_core = np.zeros(len(points), bool), np.zeros(cells, bool)
    run_threads(
        lambda t: _find_cores(grid, t.start, t.stop, limit, min_points, is_core, has_core), tasks
    )

    # Threads link cells within their own stretch only; the seams between stretches follow.
    parent = np.arange(cells)
    linking = (limit, is_core, has_core, parent)
    run_threads(lambda t: _link_cells(grid, t.start, t.stop, t.start, *linking), tasks)
    for task in tasks[1:]:
        beyond = np.searchsorted(grid.keys, grid.keys[task.start] + grid.row_steps.max() + REACH)
        _link_cells(grid, task.start, min(int(beyond), task.stop), 0, *linking)
    cell_sets, count = number_sets(parent)

    coded = np.empty(len(points), np.int64)
    run_threads(
        lambda t: _assign(grid, t.start, t.stop, limit, is_core, has_core, cell_sets, coded), tasks
    )
    return _decode(coded, count)


@inline_kernel
def _squared_distance(points: np.ndarray, i: int, j: int) -> float:
    total = (points[i, 0] - points[j, 0]) ** 2 + (points[i, 1] - points[j, 1]) ** 2
    return total + (points[i, 2] - points[j, 2]) ** 2 if points.shape[1] == 3 else total


@inline_kernel
def _cursors(grid: CellGrid, cell: int) -> np.ndarray:
    return np.searchsorted(grid.keys, grid.keys[cell] + grid.row_steps - REACH)


@inline_kernel
def _cells_near(keys: np.ndarray, key: int, cursors: np.ndarray, row: int) -> tuple[int, int]:
    """The cells of one row whose keys are within reach of `key`."""
    first = cursors[row]
    while keys[first] < key - REACH:
        first += 1
    cursors[row] = last = first
    while keys[last] <= key + REACH:
        last += 1
    return first, last


@kernel
def _find_cores(
    grid: CellGrid,
    start: int,
    stop: int,
    limit: float,
    min_points: int,
    is_core: np.ndarray,
    has_core: np.ndarray,
) -> None:
    points, _, keys, starts, row_steps = grid
    cursors = _cursors(grid, start)
    counts = np.empty(min(min_points, len(points)), np.int64)
    for cell in range(start, stop):
        own, size = starts[cell], starts[cell + 1] - starts[cell]
        if size >= min_points:
            is_core[own : own + size] = has_core[cell] = True
            continue
        for i in range(size):
            counts[i] = 0
        undecided = size
        for row in range(len(row_steps)):
            first, last = _cells_near(keys, keys[cell] + row_steps[row], cursors, row)
            for i in range(size):
                count = counts[i]
                if count < min_points:
                    for j in range(starts[first], starts[last]):
                        count += _squared_distance(points, own + i, j) <= limit
                    counts[i] = count
                    if count >= min_points:
                        is_core[own + i] = has_core[cell] = True
                        undecided -= 1
            if undecided == 0:
                break


@kernel
def _link_cells(
    grid: CellGrid,
    start: int,
    stop: int,
    floor: int,
    limit: float,
    is_core: np.ndarray,
    has_core: np.ndarray,
    parent: np.ndarray,
) -> None:
    """Unite each cell with the earlier ones, from `floor` on, whose core points touch its own."""
    points, _, keys, starts, row_steps = grid
    cursors = _cursors(grid, start)
    for cell in range(start, stop):
        if not has_core[cell]:
            continue
        root = find(parent, cell)
        for row in range(len(row_steps)):
            if row_steps[row] > 0:
                continue
            first, last = _cells_near(keys, keys[cell] + row_steps[row], cursors, row)
            for other in range(max(first, floor), min(last, cell)):
                if (
                    has_core[other]
                    and find(parent, other) != root
                    and _cores_touch(points, is_core, starts, cell, other, limit)
                ):
                    union(parent, other, root)
                    root = find(parent, root)


@inline_kernel
def _cores_touch(
    points: np.ndarray, is_core: np.ndarray, starts: np.ndarray, a: int, b: int, limit: float
) -> bool:
    if (starts[a + 1] - starts[a]) * (starts[b + 1] - starts[b]) > 1024:
        these, those = slice(starts[a], starts[a + 1]), slice(starts[b], starts[b + 1])
        return _crowds_touch(points[these][is_core[these]], points[those][is_core[those]], limit)
    for i in range(starts[a], starts[a + 1]):
        if is_core[i]:
            for j in range(starts[b], starts[b + 1]):
                if is_core[j] & (_squared_distance(points, i, j) <= limit):
                    return True
    return False


@kernel
def _crowds_touch(these: np.ndarray, those: np.ndarray, limit: float) -> bool:
    """Whether any pair is close, skipping points that are far from all of the other's box."""
    low, high = those[0].copy(), those[0].copy()
    for point in those:
        for axis in range(len(point)):
            low[axis], high[axis] = min(low[axis], point[axis]), max(high[axis], point[axis])
    for point in these:
        gap = 0.0
        for axis in range(len(point)):
            gap += max(low[axis] - point[axis], point[axis] - high[axis], 0.0) ** 2
        for other in those[: len(those) if gap <= limit else 0]:
            distance = 0.0
            for axis in range(len(point)):
                distance += (point[axis] - other[axis]) ** 2
            if distance <= limit:
                return True
    return False


@kernel
def _assign(
    grid: CellGrid,
    start: int,
    stop: int,
    limit: float,
    is_core: np.ndarray,
    has_core: np.ndarray,
    cell_sets: np.ndarray,
    coded: np.ndarray,
) -> None:
    """Write ``2 * set + is_core``, or −1 for noise, in input order: one scattered write each."""
    points, order, keys, starts, row_steps = grid
    cursors = _cursors(grid, start)
    for cell in range(start, stop):
        for i in range(starts[cell], starts[cell + 1]):
            if is_core[i]:
                coded[order[i]] = 2 * cell_sets[cell] + 1
                continue
            code, nearest, least = -1, -1, limit
            for row in range(len(row_steps)):
                first, last = _cells_near(keys, keys[cell] + row_steps[row], cursors, row)
                for other in range(first, last):
                    for j in range(starts[other], starts[other + 1] if has_core[other] else 0):
                        distance = _squared_distance(points, i, j)
                        if not (is_core[j] & (distance <= min(limit, least * ROUNDING))):
                            continue
                        tied = nearest >= 0 and distance * ROUNDING >= least
                        if not tied or _comes_first(points, j, nearest):
                            code, nearest, least = 2 * cell_sets[other], j, distance
            coded[order[i]] = code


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
