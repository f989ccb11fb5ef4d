"""A background estimate that ignores small objects and follows ramps and steps."""

import cv2
import numpy as np


def median_background(image: np.ndarray, size: int, origin: tuple[int, ...]) -> np.ndarray:
    """Roughly the median of a float32 image over windows `size` wide, a power of two.

    It is a 5 × 5 median of every second pixel, repeated, so its cost does not grow with the size.
    The pixels are chosen by their position in the whole image, where this block starts at `origin`.
    The result at a pixel depends on those within ``1.75 * size``.
    """
    step = size // 4
    top, left = (-start % step for start in origin)
    coarse, parity = image[top:, left:], np.add(origin, (top, left))
    for _ in range(step.bit_length() - 1):
        parity //= 2
        coarse = _median(np.ascontiguousarray(coarse[::2, ::2]), int(parity.sum()))
    # The last samples fall short of the border, so carry the slope on.
    coarse = np.pad(_lift_steps(_lift_steps(coarse)), (0, 1), "reflect", reflect_type="odd")
    to_coarse = np.array([[1, 0, -left], [0, 1, -top]]) / step
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(coarse, to_coarse, image.shape[::-1], None, flags, cv2.BORDER_REPLICATE)


def _median(image: np.ndarray, parity: int) -> np.ndarray:
    missing = np.isnan(image)
    if not missing.any():
        return cv2.medianBlur(image, 5)
    # Missing pixels alternate between the two extremes, so they cancel out of the median.
    even = np.indices(image.shape).sum(axis=0) % 2 == parity % 2
    extremes = np.where(even, np.float32(np.inf), np.float32(-np.inf))
    median = cv2.medianBlur(np.where(missing, extremes, image), 5)
    return np.where(np.isfinite(median), median, np.nan)


def _lift_steps(coarse: np.ndarray) -> np.ndarray:
    """Raise the foot of each step, or interpolation would leave a bright band along its top."""
    around = np.pad(coarse, 1, "reflect", reflect_type="odd")
    pairs = ((around[:-2, 1:-1], around[2:, 1:-1]), (around[1:-1, :-2], around[1:-1, 2:]))
    # On a ramp, one neighbour lies as far below as the other above, and nothing changes.
    lifted = (np.minimum(a + b - coarse, np.maximum(a, b)) for a, b in pairs)
    return np.fmax(coarse, np.fmax(*lifted))
