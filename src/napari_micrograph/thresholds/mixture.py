"""A mixture of Gaussians fitted to a histogram, and its minimum-error thresholds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from napari_micrograph.core.kernel import kernel
from napari_micrograph.thresholds.histogram import Histogram
from napari_micrograph.thresholds.otsu import otsu_levels

_GROUPS = 256
_MOST_ROUNDS = 500
_TOLERANCE = 1e-8  # of the mean log likelihood


class Mixture(NamedTuple):
    """Components by rising mean."""

    weights: np.ndarray
    means: np.ndarray
    deviations: np.ndarray

    def log_densities(self, values: np.ndarray) -> np.ndarray:
        """A column per component, weighted."""
        scores = (values[:, None] - self.means) / self.deviations
        return np.log(self.weights / self.deviations / np.sqrt(2 * np.pi)) - scores**2 / 2

    def with_priors(self, priors: Sequence[float] | None) -> "Mixture":
        return self._replace(weights=np.divide(priors, sum(priors))) if priors else self

    def levels(self) -> list[float]:
        """Where the weighted densities of neighbours cross, kept between their means."""
        levels = []
        for lower in range(len(self.means) - 1):
            between = np.linspace(self.means[lower], self.means[lower + 1], 1025)
            lead = np.diff(self.log_densities(between))[:, lower]
            levels.append(float(f"{np.interp(0, lead, between):.7g}"))
        return levels


def fit_mixture(histogram: Histogram, classes: int) -> Mixture:
    """Maximum likelihood by EM, from two starts: Otsu's classes, and classes of equal size."""
    values, counts = grouped = _grouped(histogram, classes)
    shares = counts / counts.sum()
    by_otsu = np.searchsorted(otsu_levels(grouped, classes), values)
    by_size = (classes * (np.cumsum(shares) - shares / 2)).astype(np.int64)
    # Rounding spreads a value over one step, which keeps a component on a spike from collapsing.
    least_variance = np.median(np.diff(values)) ** 2 / 12
    fits = [
        _maximise_likelihood(values, np.eye(classes)[start] * shares[:, None], least_variance)
        for start in (by_otsu, by_size)
        if len(np.unique(start)) == classes
    ]
    _, weights, means, variances = max(fits, key=lambda fit: fit[0])
    order = np.argsort(means)
    return Mixture(weights[order], means[order], np.sqrt(variances[order]))


def _grouped(histogram: Histogram, classes: int) -> Histogram:
    """A few hundred bins, narrow both in value and in count so that outliers cost no detail."""
    values, counts = histogram
    if len(values) <= max(2 * _GROUPS, classes):
        return histogram
    places = ((values - values[0]) / np.ptp(values), np.cumsum(counts) / counts.sum())
    ranks = np.arange(len(values)) * classes // len(values)  # at least a bin per class
    group = np.unique(ranks + sum(np.floor(_GROUPS * p) for p in places), return_inverse=True)[1]
    totals = np.bincount(group, counts)
    return Histogram(np.bincount(group, counts * values) / totals, totals)


@kernel
def _maximise_likelihood(
    values: np.ndarray, shares: np.ndarray, least_variance: float
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """`shares` holds the part of all pixels that each bin gives to each component."""
    bins, classes = shares.shape
    weights, means, variances, heights = np.zeros((4, classes))
    likelihood = -np.inf
    for _ in range(_MOST_ROUNDS):
        for k in range(classes):
            weight, moment, spread = 1e-300, 0.0, 0.0
            for i in range(bins):
                weight += shares[i, k]
                moment += shares[i, k] * values[i]
            for i in range(bins):
                spread += shares[i, k] * (values[i] - moment / weight) ** 2
            weights[k], means[k] = weight, moment / weight
            variances[k] = max(spread / weight, least_variance)
            heights[k] = np.log(weight) - np.log(variances[k]) / 2
        previous, likelihood = likelihood, 0.0
        for i in range(bins):
            share, peak, total = 0.0, -np.inf, 0.0
            for k in range(classes):
                share += shares[i, k]
                shares[i, k] = heights[k] - (values[i] - means[k]) ** 2 / (2 * variances[k])
                peak = max(peak, shares[i, k])
            for k in range(classes):
                shares[i, k] = np.exp(shares[i, k] - peak)
                total += shares[i, k]
            for k in range(classes):
                shares[i, k] *= share / total
            likelihood += share * (peak + np.log(total))
        if likelihood - previous < _TOLERANCE:
            break
    return likelihood, weights, means, variances
