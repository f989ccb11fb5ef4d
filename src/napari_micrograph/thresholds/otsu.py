"""Otsu's criterion."""

import numpy as np

from napari_micrograph.core.kernel import kernel
from napari_micrograph.thresholds.histogram import Histogram


def between_class_variance(histogram: Histogram) -> np.ndarray:
    """Otsu's criterion for a cut after each bin but the last."""
    below, moment = _running_sums(histogram)
    return moment[1:-1] ** 2 / (below[1:-1] * (below[-1] - below[1:-1]))


def otsu_level(histogram: Histogram) -> float:
    """The greatest value of the lower class, such that the variance between classes is largest."""
    values = histogram.values
    if len(values) < 2:
        return float(values[0]) if len(values) else 0.0
    return float(values[np.argmax(between_class_variance(histogram))])


def otsu_levels(histogram: Histogram, classes: int) -> list[float]:
    """The same for any number of classes, which must not exceed the number of bins."""
    if classes == 2:
        return [otsu_level(histogram)]
    return histogram.values[_best_starts(*_running_sums(histogram), classes) - 1].tolist()


def _running_sums(histogram: Histogram) -> tuple[np.ndarray, np.ndarray]:
    """The count and the moment about the mean, of the first 0, 1, 2 … bins."""
    values, counts = histogram
    centred = values - np.average(values, weights=counts)
    return np.cumsum(np.append(0.0, counts)), np.cumsum(np.append(0.0, counts * centred))


@kernel
def _best_starts(below: np.ndarray, moment: np.ndarray, classes: int) -> np.ndarray:
    """The first bin of each class but the lowest, by dynamic programming.

    The best start of the last class never moves left as bins are added, so the solutions on
    either side of an end bound its search. That takes n log n steps per class, not n².
    """
    bins = len(below) - 1
    best = moment**2 / below
    starts = np.zeros((classes, bins + 1), np.int64)
    for added in range(1, classes):
        fewer = best.copy()
        pending = [(added + 1, bins, added, bins - 1)]
        while pending:
            first_end, last_end, first_start, last_start = pending.pop()
            end = (first_end + last_end) // 2
            best[end] = -np.inf
            for start in range(first_start, min(last_start, end - 1) + 1):
                gain = (moment[end] - moment[start]) ** 2 / (below[end] - below[start])
                if fewer[start] + gain > best[end]:
                    best[end], starts[added, end] = fewer[start] + gain, start
            if first_end < end:
                pending.append((first_end, end - 1, first_start, starts[added, end]))
            if end < last_end:
                pending.append((end + 1, last_end, starts[added, end], last_start))
    chosen, end = np.empty(classes - 1, np.int64), bins
    for added in range(classes - 1, 0, -1):
        chosen[added - 1] = end = starts[added, end]
    return chosen
