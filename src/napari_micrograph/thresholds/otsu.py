"""Otsu's criterion."""

import numpy as np

from napari_micrograph.thresholds.histogram import Histogram


def otsu_level(histogram: Histogram) -> float:
    """The greatest value of the lower class, such that the variance between classes is largest."""
    values, counts = histogram
    if len(values) < 2:
        return float(values[0]) if len(values) else 0.0
    below = np.cumsum(counts, dtype=float)
    moment = np.cumsum(counts * (values - np.average(values, weights=counts)))
    between = moment[:-1] ** 2 / (below[:-1] * (below[-1] - below[:-1]))
    return float(values[np.argmax(between)])
