"""The median filter."""

from itertools import product
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Local
from napari_micrograph.core import PIXELS, ColourImage, method
from napari_micrograph.core.kernel import kernel

# The greatest radius that OpenCV's filter takes for each type.
_OPENCV_RADIUS = {np.uint8: 127, np.int16: 2, np.uint16: 2, np.float32: 2}
_PATCH_SIDE = 96
_GROUP = 64


@method(title="Median filter", menu="smoothing", chunks=Local(lambda s: s.radius))
def median(
    image: ColourImage, /, *, radius: Annotated[int, Interval(ge=1, le=100), PIXELS] = 1
) -> ColourImage:
    """Remove specks and hot pixels while keeping edges sharp.

    Each pixel becomes the median of a square around it. Borders reflect. Pixels that are NaN or
    infinite are left out and come out as NaN; of an even number, the lower middle one is taken.

    Parameters
    ----------
    image
        The image to denoise. Colour channels are filtered one by one.
    radius
        How far the square reaches: 1 gives 3 × 3 pixels. Specks and lines up to this wide vanish.

    Returns
    -------
    denoised
        The filtered image, in the input's type.

    Examples
    --------
    >>> mg.median(np.array([[10, 10, 255, 10, 90, 90]]))
    array([[10, 10, 10, 90, 90, 90]])
    """
    if image.ndim == 3:
        return np.dstack([median.function(c, radius=radius) for c in np.moveaxis(image, -1, 0)])
    padded, side = np.pad(image, radius, "symmetric"), 2 * radius + 1
    if image.dtype.kind == "f" and not (known := np.isfinite(padded)).all():
        padded[~known] = np.nan
        return np.where(np.isfinite(image), _median_by_rank(padded, side), np.nan)
    if radius <= _OPENCV_RADIUS.get(image.dtype.type, 0):
        return cv2.medianBlur(padded, side)[radius:-radius, radius:-radius]
    return _median_by_rank(padded, side)


def _median_by_rank(padded: np.ndarray, side: int) -> np.ndarray:
    """Sorting a patch once leaves only the counting of ranks to each window, for any type."""
    medians = np.empty(np.subtract(padded.shape, side - 1), padded.dtype)
    step = max(_PATCH_SIDE, side)
    for top, left in product(*(range(0, length, step) for length in medians.shape)):
        patch = padded[top : top + step + side - 1, left : left + step + side - 1]
        values = patch.ravel()
        order = np.argsort(values)  # NaN comes last
        chosen = _middle_pixels(order, np.count_nonzero(values == values), patch.shape[1], side)
        medians[top : top + step, left : left + step] = values[chosen]
    return medians


@kernel
def _middle_pixels(order: np.ndarray, known: int, width: int, side: int) -> np.ndarray:
    """For each window, the flat index of its median among the first `known` pixels of `order`."""
    ranks = np.empty(len(order), np.uint32)
    for rank in range(len(order)):
        ranks[order[rank]] = rank
    columns = np.ascontiguousarray(ranks.reshape(-1, width).T)
    chosen = np.zeros((columns.shape[1] - side + 1, width - side + 1), np.int64)
    inside = np.empty(len(order), np.uint8)
    per_group = np.empty(len(order) // _GROUP + 1, np.int32)
    for y in range(len(chosen)):
        inside[:], per_group[:] = 0, 0
        count = group = below = 0  # `below` counts the window's ranks before `group`
        for x in range(width):
            for column, change in ((x, 1), (x - side, -1)):
                for i in range(y, y + side * (column >= 0)):
                    rank = columns[column, i]
                    inside[rank] += change
                    per_group[rank // _GROUP] += change
                    count += change * (rank < known)
                    below += change * (rank // _GROUP < group)
            if x < side - 1 or not count:
                continue
            middle = (count - 1) // 2
            while below > middle:
                group -= 1
                below -= per_group[group]
            while below + per_group[group] <= middle:
                below += per_group[group]
                group += 1
            found, seen = group * _GROUP - 1, below
            while seen <= middle:
                found += 1
                seen += inside[found]
            chosen[y, x - side + 1] = order[found]
    return chosen
