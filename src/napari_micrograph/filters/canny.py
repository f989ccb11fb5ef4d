"""Canny's edge detector."""

from functools import partial
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Tile, map_tiles
from napari_micrograph.chunks.frame_by_frame import FrameByFrame
from napari_micrograph.chunks.hysteresis import STRONG, WEAK, hysteresis
from napari_micrograph.core import PIXELS, InputError, WholeImage, WholeLabels, method
from napari_micrograph.core.kernel import kernel
from napari_micrograph.filters.canny_thresholds import fit_thresholds
from napari_micrograph.filters.gaussian import gaussian_radius, smoothed
from napari_micrograph.filters.sobel import sobel


@method(title="Canny edges", menu="edges", chunks=FrameByFrame(fit_thresholds))
def canny(
    image: WholeImage,
    /,
    *,
    sigma: Annotated[float, Interval(gt=0, le=100), PIXELS] = 1.5,
    low: Annotated[float, Interval(ge=0)] | None = None,
    high: Annotated[float, Interval(ge=0)] | None = None,
) -> WholeLabels:
    """Trace edges as lines one pixel wide.

    The image is smoothed, and the crests of its gradient are kept where they are strong or joined
    to a strong part, however far away. Borders reflect. No edge lies within two pixels of one that
    is NaN or infinite.

    Parameters
    ----------
    image
        The image whose edges to find. A volume is traced plane by plane.
    sigma
        The standard deviation of the smoothing. More gives fewer and smoother edges.
    low
        An edge goes on while its gradient is above this. By default, half of `high`.
    high
        An edge must somewhere have a gradient above this, in the units of `sobel`. By default it is
        √2 times Otsu's level of the gradient, but never within reach of the image's noise.

    Returns
    -------
    edges
        1 on the edges and 0 elsewhere.

    References
    ----------
    M. Vazquez, A Consistent Density-Based Clustering Algorithm and its Application to
    Microstructure Image Segmentation (ICERM), after Canny.

    Examples
    --------
    >>> mg.canny(np.array([[10, 10, 10, 50, 90, 90, 90]]))
    array([[0, 0, 0, 1, 0, 0, 0]], dtype=uint8)
    """
    assert low is not None and high is not None
    if low > high:
        raise InputError(f"low ({low:g}) is above high ({high:g}). Swap them, or leave one out.")
    grade = partial(_grade_tile, sigma, low, high)
    return hysteresis(map_tiles(grade, image, halo=gaussian_radius(sigma) + 2, dtype=np.uint8))


def _grade_tile(sigma: float, low: float, high: float, tile: Tile, block: np.ndarray) -> np.ndarray:
    smooth = smoothed(block, sigma)
    strength = sobel.function(smooth)
    grades = np.zeros(block.shape, np.uint8)
    padded = (cv2.copyMakeBorder(a, 1, 1, 1, 1, cv2.BORDER_REFLECT) for a in (smooth, strength))
    _grade_crests(*padded, np.float32(low), np.float32(high), grades)
    return grades[tile.inner]


@kernel
def _grade_crests(
    smooth: np.ndarray, strength: np.ndarray, low: float, high: float, grades: np.ndarray
) -> None:
    """Grade the pixels that are stronger than the points one pixel up and down their slope."""
    for y in range(len(grades)):
        top, middle, bottom = smooth[y], smooth[y + 1], smooth[y + 2]
        above, row, below = strength[y], strength[y + 1], strength[y + 2]
        out = grades[y]
        # Every value is read before any choice, so that the loop runs on many pixels at once.
        for x in range(len(out)):
            falling, rising = bottom[x + 2] - top[x], top[x + 2] - bottom[x]
            across, down = middle[x + 2] - middle[x], bottom[x + 1] - top[x + 1]
            gx, gy = falling + rising + across + across, falling - rising + down + down
            steep, falls = _flag(abs(gy) > abs(gx)), _flag((gx > 0) == (gy > 0))
            slant = min(abs(gx), abs(gy)) / max(abs(gx), abs(gy))
            before = _mix(row[x], above[x + 1], steep)
            after = _mix(row[x + 2], below[x + 1], steep)
            before = _mix(before, _mix(_mix(below[x], above[x + 2], steep), above[x], falls), slant)
            after = _mix(
                after, _mix(_mix(above[x + 2], below[x], steep), below[x + 2], falls), slant
            )
            own = row[x + 1]
            # Of two equally strong pixels across an edge, only the first is kept.
            is_crest = (own > before) & (own >= after) & (own > low)
            out[x] = is_crest * (STRONG if own > high else WEAK)


@kernel
def _flag(condition: bool) -> np.float32:
    return np.float32(condition)


@kernel
def _mix(first: np.float32, second: np.float32, share: np.float32) -> np.float32:
    return first * (np.float32(1) - share) + second * share
