"""Canny's two thresholds, estimated from the gradient and the noise."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.chunks import run_threads
from napari_micrograph.core import Fit, Micrograph, Settings
from napari_micrograph.core.intensities import check_single_precision
from napari_micrograph.filters.gaussian import gaussian_radius, smoothed
from napari_micrograph.filters.hot_pixels import typical_windows
from napari_micrograph.filters.sobel import sobel
from napari_micrograph.thresholds.histogram import Histogram, sample_histogram
from napari_micrograph.thresholds.otsu import otsu_level

# The gradient of white noise exceeds this many of its deviations in one pixel of 4 million.
_NOISE_MARGIN = 5.5
_MEDIAN_PER_DEVIATION = 0.6745  # of a normal variable's size


class GradientLevels(NamedTuple):
    """What the estimated thresholds rest on."""

    histogram: Histogram
    low: float
    high: float


def fit_thresholds(image: Micrograph, settings: Settings) -> Fit:
    low, high, sigma = settings.low, settings.high, settings.sigma
    if high is not None:
        return Fit({"low": high / 2} if low is None else {})
    windows = typical_windows(image, side=256, count=16)
    check_single_precision(windows)
    gradients = run_threads(lambda window: _gradient(window, sigma).ravel(), windows)
    counts = sample_histogram(np.concatenate(gradients))
    # Otsu's level falls inside the noise where edges are rare or absent.
    floor = _NOISE_MARGIN * _noise_deviation(windows) * _noise_gain(sigma)
    # Otherwise it lies midway between the two thresholds, as a ratio.
    high = max(2**0.5 * otsu_level(counts), floor, low or 0)
    values = {"high": high} | ({"low": high / 2} if low is None else {})
    return Fit(values, GradientLevels(counts, values.get("low", low), high))


def _gradient(image: np.ndarray, sigma: float) -> np.ndarray:
    return sobel.function(smoothed(image, sigma))


def _noise_deviation(windows: list[np.ndarray]) -> float:
    """From second differences along both axes, to which slopes and straight edges add nothing."""
    with np.errstate(invalid="ignore"):
        parts = [np.diff(np.diff(w.astype(np.float32), 2, 0), 2, 1).ravel() for w in windows]
    sizes = np.abs(np.concatenate(parts)[::3])
    sizes = sizes[np.isfinite(sizes)]
    return float(np.median(sizes)) / (6 * _MEDIAN_PER_DEVIATION) if sizes.size else 0.0


def _noise_gain(sigma: float) -> float:
    """The deviation of one component of the gradient, for white noise of deviation 1."""
    impulse = np.pad([[1.0]], gaussian_radius(sigma) + 2)
    return float(np.sqrt((_gradient(impulse, sigma) ** 2).sum() / 2))
