"""scikit-image's two-class thresholds, computed from a histogram so that they work in chunks."""

from collections.abc import Callable

import numpy as np

from napari_micrograph.core import InputError
from napari_micrograph.thresholds.histogram import Histogram

_FLOAT_BINS = 256
_MOST_SMOOTHED_BINS, _MOST_SMOOTHINGS = 4096, 10_000


def two_class_level(histogram: Histogram, method: str) -> float:
    """The level by one of `RULES`, for a histogram with at least two bins."""
    return float(RULES[method](histogram))


def _is_whole(histogram: Histogram) -> bool:
    return not np.any(histogram.values % 1) and np.ptp(histogram.values) < 2**16


def _even_bins(histogram: Histogram, most: int = 2**16) -> tuple[np.ndarray, np.ndarray]:
    """Counts and centres as scikit-image takes them: a bin per whole number, or else 256."""
    values, counts = histogram
    if _is_whole(histogram) and np.ptp(values) < most:
        dense = np.bincount((values - values[0]).astype(int), counts)
        return dense, values[0] + np.arange(len(dense))
    dense, edges = np.histogram(values, _FLOAT_BINS, weights=counts)
    return dense, (edges[:-1] + edges[1:]) / 2


def _mean(histogram: Histogram) -> float:
    return np.average(histogram.values, weights=histogram.counts)


def _isodata(histogram: Histogram) -> float:
    from skimage.filters import threshold_isodata  # slow to import

    return threshold_isodata(hist=_even_bins(histogram))


def _yen(histogram: Histogram) -> float:
    from skimage.filters import threshold_yen  # slow to import

    return threshold_yen(hist=_even_bins(histogram))


def _li(histogram: Histogram) -> float:
    """Iterate to the logarithmic mean of the two classes' means."""
    values, counts = histogram.values - histogram.values[0], histogram.counts
    tolerance = 0.5 if _is_whole(histogram) else np.diff(values).min() / 2
    level, previous = np.average(values, weights=counts), -np.inf
    while abs(level - previous) > tolerance:
        previous, above = level, values > level
        low, high = (np.average(values[side], weights=counts[side]) for side in (~above, above))
        if low > 0:
            level = (high - low) / np.log(high / low)
    return level + histogram.values[0]


def _triangle(histogram: Histogram) -> float:
    """The bin that lies farthest below the line from the peak to the end of the longer tail."""
    counts, centres = _even_bins(histogram)
    peak = int(np.argmax(counts))
    if peak < len(counts) - 1 - peak:
        counts, centres, peak = counts[::-1], centres[::-1], len(counts) - 1 - peak
    return centres[np.argmax(counts[peak] * np.arange(peak) - peak * counts[:peak])]


def _minimum(histogram: Histogram) -> float:
    """Smooth until two peaks are left, and take the valley between them."""
    from scipy.ndimage import uniform_filter1d  # slow to import

    counts, centres = _even_bins(histogram, _MOST_SMOOTHED_BINS)
    smooth = counts.astype(np.float32)
    for _ in range(_MOST_SMOOTHINGS):
        smooth = uniform_filter1d(smooth, 3)
        changes = np.flatnonzero(steps := np.diff(smooth))
        falls = steps[changes] < 0
        peaks = changes[falls & ~np.append(False, falls[:-1])]
        if len(peaks) < 3:
            break
    if len(peaks) != 2:
        raise InputError("The minimum method needs a histogram with two peaks. Try 'triangle'.")
    return centres[peaks[0] + np.argmin(smooth[peaks[0] : peaks[1] + 1])]


RULES: dict[str, Callable[[Histogram], float]] = {
    "isodata": _isodata,
    "li": _li,
    "mean": _mean,
    "minimum": _minimum,
    "triangle": _triangle,
    "yen": _yen,
}
