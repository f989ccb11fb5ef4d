"""Blurring an image that has gaps, such as NaN pixels or those outside a region."""

from collections.abc import Callable

import numpy as np


def blur_over_gaps(
    blur: Callable[[np.ndarray], np.ndarray], values: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The weighted local mean by a linear `blur` that returns float32; 0 where nothing has weight.

    `weights` may be a mask, and may lack the last axis of `values`. What has no weight may be NaN.
    Away from gaps the result is that of `blur` to the last bit, so it does not depend on the tiles.
    """
    if weights.min() == 1:
        return blur(values)
    weights = weights.reshape(weights.shape + (1,) * (values.ndim - weights.ndim))
    kept = np.where(weights, values, values.dtype.type(0))
    total = blur(kept if weights.dtype == bool else kept * weights)
    # Rounding keeps a blur's weights from adding up to exactly 1.
    share = blur(weights.astype(np.float32)) / blur(np.ones((1, 1), np.float32)).item()
    return np.divide(total, share, out=total, where=share > 0)
