"""Label images as horizontal runs, which are far fewer than their pixels."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.core.kernel import kernel


class Runs(NamedTuple):
    """Stretches of one non-zero value, in scan order. Rows are numbered through all planes."""

    row: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    value: np.ndarray


def as_volume(block: np.ndarray) -> np.ndarray:
    """A plane as a volume of depth 1, so that one kernel serves both."""
    return block if block.ndim == 3 else block[None]


def find_runs(block: np.ndarray, within: slice = slice(None)) -> Runs:
    """The block's runs, cut at both ends of the columns `within`."""
    rows = np.ascontiguousarray(block).reshape(-1, block.shape[-1]).view()
    rows.flags.writeable = False
    left, right, _ = within.indices(rows.shape[1])
    return Runs(*_find_runs(rows, left, right))


@kernel
def _find_runs(rows: np.ndarray, left: int, right: int) -> tuple[np.ndarray, ...]:
    height, width = rows.shape
    most = 3 * height
    for y in range(height):
        line = rows[y]
        for x in range(width - 1):
            most += line[x] != line[x + 1]
    row, start, stop = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most, np.int32)
    value = np.empty(most, rows.dtype)
    changes = np.empty(width + 2, np.uint32)
    count = 0
    for y in range(height):
        for first, last in ((0, left), (left, right), (right, width)):
            line = rows[y, first:last]
            # Noting every position and advancing only on a change avoids a branch per pixel.
            changes[0], found = 0, np.uint32(1)
            for x in range(len(line) - 1):
                changes[found] = x + 1
                found += np.uint32(line[x] != line[x + 1])
            changes[found] = len(line)
            for i in range(found if len(line) else 0):
                if line[changes[i]] != 0:
                    row[count], value[count] = y, line[changes[i]]
                    start[count], stop[count] = first + changes[i], first + changes[i + 1]
                    count += 1
    return row[:count], start[:count], stop[:count], value[:count]


@kernel
def paint_runs(runs: Runs, values: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(values)):
        rows[runs.row[i], runs.start[i] : runs.stop[i]] = values[i]


@kernel
def group_order(groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable order by group number, and where in it each group starts. Negatives are left out."""
    starts = np.zeros(count + 2, np.int64)
    for group in groups:
        if group >= 0:
            starts[group + 2] += 1
    starts = np.cumsum(starts)
    order = np.empty(starts[-1], np.int64)
    for i, group in enumerate(groups):
        if group >= 0:
            order[starts[group + 1]] = i
            starts[group + 1] += 1
    return order, starts[:-1]
