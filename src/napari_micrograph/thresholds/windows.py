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


def window_moments(
    codes: np.ndarray, width: int, border: Literal["reflect", "symmetric"]
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation. `border` is a mode of `numpy.pad`."""
    mean, deviation = np.empty((2, *codes.shape), np.float32)
    _fill_moments(np.pad(codes, width // 2, border), width, mean, deviation)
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
def _fill_moments(padded: np.ndarray, width: int, mean: np.ndarray, deviation: np.ndarray) -> None:
    columns = np.zeros((3, padded.shape[1]), np.int64)  # the count, the sum, the sum of squares
    windows = np.empty((3, mean.shape[1]))
    counts, sums, squares = windows[0], windows[1], windows[2]
    counts[:] = width**2
    complete = padded.min() >= 0
    for y in range(len(padded)):
        _add_row(padded[y], 1, columns[0], columns[1], columns[2])
        top = y - width + 1
        if top < 0:
            continue
        for power in range(int(complete), 3):
            _slide_sum(columns[power], windows[power])
        means, deviations = mean[top], deviation[top]
        for x in range(len(means)):
            share = 1 / counts[x]
            means[x] = sums[x] * share
            variance = abs(squares[x] * counts[x] - sums[x] * sums[x]) * share * share
            deviations[x] = np.sqrt(np.float32(variance))
        _add_row(padded[top], -1, columns[0], columns[1], columns[2])


@kernel
def _add_row(
    row: np.ndarray, sign: int, counts: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> None:
    for x in range(len(row)):
        code = np.int64(np.int32(max(row[x], 0)))
        signed = np.int64(np.int32(sign * code))  # 32-bit factors multiply in vectors
        counts[x] += sign * (row[x] >= 0)
        sums[x] += signed
        squares[x] += signed * code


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
    columns = np.zeros((padded.shape[1], BINS), np.int16)
    window, below, moments = [np.zeros(BINS, np.int32) for _ in range(3)]
    ranked = np.empty(BINS)
    for y in range(len(padded)):
        _count_row(padded[y], 1, columns)
        if y < reach:
            continue
        window[:] = 0
        for x in range(len(columns)):
            for code in range(BINS):
                window[code] += columns[x, code]
            if x < reach:
                continue
            if wanted[y - reach, x - reach]:
                levels[y - reach, x - reach] = (
                    _otsu(window, below, moments, ranked) if otsu else _median(window)
                )
            for code in range(BINS):
                window[code] -= columns[x - reach, code]
        _count_row(padded[y - reach], -1, columns)
    return levels


@kernel
def _count_row(row: np.ndarray, sign: int, columns: np.ndarray) -> None:
    for x in range(len(row)):
        if row[x] >= 0:
            columns[x, row[x]] += sign


@inline_kernel
def _median(counts: np.ndarray) -> int:
    half, below = counts.sum() // 2, 0
    for code in range(BINS):
        below += counts[code]
        if below > half:
            return code
    return 0


@inline_kernel
def _otsu(counts: np.ndarray, below: np.ndarray, moments: np.ndarray, ranked: np.ndarray) -> int:
    total, moment = 0, 0
    for code in range(BINS):
        total += counts[code]
        moment += code * counts[code]
        below[code], moments[code] = total, moment
    for code in range(BINS):
        lower = np.float64(below[code])
        lead = np.float64(moments[code]) * total - lower * moment
        ranked[code] = lead * lead / max(lower * (total - lower), 1.0)
    # Positive floats order like their bits. With the code in the last eight, one vectorised
    # maximum finds the first best level.
    best = 0
    for code in range(BINS):
        best = max(best, (np.float64(ranked[code]).view(np.int64) | (BINS - 1)) - code)
    return ~best & (BINS - 1)
