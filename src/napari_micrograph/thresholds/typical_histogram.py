"""The histogram for global thresholds, which a few hot pixels must not decide."""

import numpy as np

from napari_micrograph.core import Micrograph
from napari_micrograph.filters.hot_pixels import RARE, without_hot_pixels
from napari_micrograph.thresholds.histogram import Histogram, histogram
from napari_micrograph.thresholds.otsu import between_class_variance


def typical_histogram(image: Micrograph) -> Histogram:
    """Without single pixels that lie far from all others, unless those are all there is to find."""
    counts = histogram(image)
    if len(counts.values) < 2:
        return counts
    below = np.cumsum(counts.counts)  # `np.quantile` would sort the values again
    low, high = counts.values[np.searchsorted(below, below[-1] * np.array([RARE, 1 - RARE]))]
    if np.diff(counts.values).max() <= 3 * (high - low):
        return counts
    repaired = without_hot_pixels(image)
    if repaired is image:
        return counts
    others = histogram(repaired)
    return counts if _is_noise(others) else others


def _is_noise(counts: Histogram) -> bool:
    """Otsu's level halves normal noise, and so explains 64% of its variance."""
    if len(counts.values) < 2:
        return True
    between = between_class_variance(counts)
    below = counts.counts[: between.argmax() + 1].sum() / counts.counts.sum()
    variance = np.cov(counts.values, fweights=counts.counts, bias=True)
    return bool(0.3 < below < 0.7 and between.max() < 0.7 * variance)
