"""Statistics of sliding windows. Each window reuses the sums of the one before it.

Pixels come as whole-numbered codes, negative where missing. Their sums are exact, so a result does
not depend on where a tile begins.
"""

from typing import Literal

import cv2
import numpy as np

from napari_micrograph.core.kernel import inline_kernel, kernel

BINS = 256
MISSING = -1
# A histogram's bins are followed by each group's count, and by its sum of codes from its start.
_GROUP = 16
_COUNTS, _MOMENTS, _ENTRIES = BINS, BINS + BINS // _GROUP, BINS + 2 * BINS // _GROUP


def window_moments(
    codes: np.ndarray, width: int, border: Literal["reflect", "symmetric"]
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation. `border` is a mode of `numpy.pad`."""
    mean, deviation = np.empty((2, *codes.shape), np.float32)
    _fill_moments(np.pad(codes, width // 2, border), codes.min() >= 0, mean, deviation)
    return mean, deviation


def window_midrange(codes: np.ndarray, width: int) -> np.ndarray:
    """Halfway between the least and the greatest code."""
    square, values = np.ones((width, width), np.uint8), codes.astype(np.float32)
    least = cv2.erode(np.where(codes < 0, np.inf, values), square)
    return (least + cv2.dilate(values, square)) / 2


def window_medians(codes: np.ndarray, width: int, wanted: np.ndarray) -> np.ndarray:
    """The median where `wanted`, for codes below `BINS`. Borders reflect."""
    return _sweep_histograms(np.pad(codes.astype(np.int16), width // 2, "symmetric"), wanted, False)


def window_otsu(codes: np.ndarray, width: int, wanted: np.ndarray) -> np.ndarray:
    """Otsu's level where `wanted`, for codes below `BINS`. Windows stop at the border."""
    padded = np.pad(codes.astype(np.int16), width // 2, constant_values=MISSING)
    return _sweep_histograms(padded, wanted, True)


@kernel
def _fill_moments(
    padded: np.ndarray, complete: bool, mean: np.ndarray, deviation: np.ndarray
) -> None:
    reach = len(padded) - len(mean)
    columns = np.zeros((3, padded.shape[1]), np.int64)  # the count, the sum, the sum of squares
    windows = np.full((3, mean.shape[1]), (reach + 1.0) ** 2)
    for y in range(len(padded)):
        top = y - reach
        _swap_rows(padded[y], padded[max(top - 1, 0)], top > 0, columns[1], columns[2])
        if not complete:
            for x in range(padded.shape[1]):
                columns[0, x] += int(padded[y, x] >= 0) - int(top > 0 and padded[top - 1, x] >= 0)
        if top >= 0:
            for power in range(int(complete), 3):
                _slide_sum(columns[power], windows[power])
            _fill_row(windows[0], windows[1], windows[2], mean[top], deviation[top])


@kernel
def _swap_rows(
    entering: np.ndarray, leaving: np.ndarray, leaves: bool, sums: np.ndarray, squares: np.ndarray
) -> None:
    for x in range(len(sums)):
        new, old = np.int32(max(entering[x], 0)), np.int32(max(leaving[x], 0) * leaves)
        change = np.int64(np.int32(new - old))  # 32-bit factors multiply in vectors
        sums[x] += change
        squares[x] += change * np.int32(new + old)


@kernel
def _fill_row(
    counts: np.ndarray, sums: np.ndarray, squares: np.ndarray, mean: np.ndarray, spread: np.ndarray
) -> None:
    for x in range(len(mean)):
        share = 1 / counts[x]
        mean[x] = sums[x] * share
        variance = abs(squares[x] * counts[x] - sums[x] * sums[x]) * share * share
        spread[x] = np.sqrt(np.float32(variance))


@kernel
def _slide_sum(columns: np.ndarray, out: np.ndarray) -> None:
    entering = columns[len(columns) - len(out) :]
    total = columns[: len(columns) - len(out)].sum()
    for x in range(len(out)):
        out[x] = total + entering[x]
        total += entering[x] - columns[x]


@kernel
def _sweep_histograms(padded: np.ndarray, wanted: np.ndarray, otsu: bool) -> np.ndarray:
    """Keep a histogram per column, and slide by adding one column and taking one off."""
    reach = len(padded) - len(wanted)
    levels = np.zeros(wanted.shape, np.float32)
    columns = np.zeros((padded.shape[1], _ENTRIES), np.int16)
    window, before = np.zeros(_ENTRIES, np.int32), np.zeros((2, BINS // _GROUP + 1))
    for y in range(len(padded)):
        _count_row(padded[y], 1, columns)
        if y < reach:
            continue
        window[:] = 0
        for x in range(len(columns)):
            for code in range(_ENTRIES):
                window[code] += columns[x, code]
            if x < reach:
                continue
            if wanted[y - reach, x - reach]:
                levels[y - reach, x - reach] = _otsu(window, before) if otsu else _median(window)
            for code in range(_ENTRIES):
                window[code] -= columns[x - reach, code]
        _count_row(padded[y - reach], -1, columns)
    return levels


@kernel
def _count_row(row: np.ndarray, sign: int, columns: np.ndarray) -> None:
    for x in range(len(row)):
        if row[x] >= 0:
            columns[x, row[x]] += sign
            columns[x, _COUNTS + row[x] // _GROUP] += sign
            columns[x, _MOMENTS + row[x] // _GROUP] += sign * (row[x] % _GROUP)


@inline_kernel
def _median(counts: np.ndarray) -> int:
    half, below = counts[_COUNTS:_MOMENTS].sum() // 2, 0
    for code in range(BINS):
        below += counts[code]
        if below > half:
            return code
    return 0


@inline_kernel
def _otsu(counts: np.ndarray, before: np.ndarray) -> int:
    """The first best level. Only groups of bins that might hold it are searched."""
    groups = BINS // _GROUP
    total, moment = 0, 0
    for group in range(groups):
        total += counts[_COUNTS + group]
        moment += counts[_MOMENTS + group] + group * _GROUP * counts[_COUNTS + group]
        before[0, group + 1], before[1, group + 1] = total, moment
    reached = 0.0
    for group in range(groups):
        reached = max(reached, _between(before[0, group], before[1, group], total, moment))
    best, level = 0.0, 0
    for group in range(groups):
        below, below_moment, first = before[0, group], before[1, group], group * _GROUP
        # The criterion is convex, so within a group it is highest at the group's ends, or where it
        # would be if the group's pixels lay only in its first and last bin.
        low = counts[_COUNTS + group] - counts[_MOMENTS + group] / (_GROUP - 1)
        inside = _between(below + low, below_moment + low * first, total, moment)
        at_end = _between(before[0, group + 1], before[1, group + 1], total, moment)
        if counts[_COUNTS + group] and max(inside, at_end) >= reached * (1 - 1e-9):
            for code in range(first, first + _GROUP):
                below, below_moment = below + counts[code], below_moment + code * counts[code]
                value = _between(below, below_moment, total, moment)
                if value > best:
                    best, level = value, code
    return level


@inline_kernel
def _between(below: float, below_moment: float, total: int, moment: int) -> float:
    """In proportion to the variance between the classes."""
    lead = below_moment * total - below * moment
    return lead * lead / max(below * (total - below), 1e-3)
