"""Where the finite values of some arrays lie, and whether float32 can hold them."""

from collections.abc import Sequence

import numpy as np

from napari_micrograph.core.errors import InputError

_MOST_FOR_QUANTILES = 2**17
_FLOAT32 = np.finfo(np.float32)


def finite_range(arrays: Sequence[np.ndarray], outliers: float = 0) -> tuple[float, float] | None:
    """The least and greatest value, leaving out a share of `outliers` at each end; None if none."""
    if outliers:
        skip = sum(array.size for array in arrays) // _MOST_FOR_QUANTILES | 1
        values = _finite([array.ravel()[::skip] for array in arrays])
        ends = np.quantile(values, [outliers, 1 - outliers]) if values.size else values
    else:
        ends = np.array([(np.fmin.reduce(a, None), np.fmax.reduce(a, None)) for a in arrays], float)
        ends = ends if np.isfinite(ends).all() else _finite(arrays)
    return (float(ends.min()), float(ends.max())) if ends.size else None


def mean_and_spread(arrays: Sequence[np.ndarray]) -> tuple[float, float]:
    """The mean and the standard deviation, or values that are harmless to standardise with."""
    values = _finite(arrays)
    check_magnitude(values.min(initial=0), values.max(initial=0))
    return (float(values.mean()), float(values.std()) or 1.0) if values.size else (0.0, 1.0)


def as_float32(array: np.ndarray) -> np.ndarray:
    """The array itself if it has that type. Values that are too large are refused."""
    try:
        with np.errstate(over="raise"):
            return array.astype(np.float32, copy=False)
    except FloatingPointError:
        raise _out_of_range(np.abs(_finite([array])).max()) from None


def check_magnitude(low: float, high: float) -> None:
    """Refuse a range of values that float32 cannot hold, as settings and most results must."""
    size = max(abs(low), abs(high))
    if size > float(_FLOAT32.max) or 0 < size < float(_FLOAT32.tiny):
        raise _out_of_range(size)


def check_single_precision(arrays: Sequence[np.ndarray]) -> None:
    """For methods that work in float32: refuse values whose differences it would lose."""
    if np.can_cast(arrays[0].dtype, np.float32) or not (ends := finite_range(arrays)):
        return
    check_magnitude(*ends)
    span, size = ends[1] - ends[0], max(map(abs, ends))
    # A smaller span is the rounding in a constant image.
    if 1e-13 * size < span < 1e-5 * size:
        raise InputError(
            f"The image varies by only {span:.3g} around {ends[0]:.6g}, which is too little for "
            "this method's seven digits. Subtract that offset."
        )


def _out_of_range(size: float) -> InputError:
    return InputError(
        f"The values reach {size:.3g}, but their size must lie between 1e-38 and 1e38. "
        "Rescale the image."
    )


def _finite(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([array[np.isfinite(array)] for array in arrays], dtype=float)
