"""Where the finite values of some arrays lie."""

from collections.abc import Sequence

import numpy as np

_MOST_FOR_QUANTILES = 2**18  # per array


def finite_range(arrays: Sequence[np.ndarray], outliers: float = 0) -> tuple[float, float] | None:
    """The least and greatest value, leaving out a share of `outliers` at each end; None if none."""
    if outliers:
        values = _finite([a.ravel()[:: a.size // _MOST_FOR_QUANTILES | 1] for a in arrays])
        ends = np.quantile(values, [outliers, 1 - outliers]) if values.size else values
    else:
        ends = np.array([(array.min(), array.max()) for array in arrays], float)
        ends = ends if np.isfinite(ends).all() else _finite(arrays)
    return (float(ends.min()), float(ends.max())) if ends.size else None


def mean_and_spread(arrays: Sequence[np.ndarray]) -> tuple[float, float]:
    """The mean and the standard deviation, or values that are harmless to standardise with."""
    values = _finite(arrays)
    return (float(values.mean()), float(values.std()) or 1.0) if values.size else (0.0, 1.0)


def _finite(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([array[np.isfinite(array)] for array in arrays], dtype=float)
