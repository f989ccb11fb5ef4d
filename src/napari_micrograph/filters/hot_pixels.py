"""Samples for estimates, without the hot pixels that would otherwise decide them."""

from functools import partial

import cv2
import numpy as np

from napari_micrograph.chunks import Tile, map_tiles, sample_windows
from napari_micrograph.core import Micrograph
from napari_micrograph.core.intensities import finite_range

RARE = 1e-3  # the share of the pixels at each end that may be hot
_FAR = 3  # from the other pixels, in multiples of their range
_MOST_TOGETHER = 2  # in 3 × 3 pixels; more make an object


def typical_windows(image: Micrograph, side: int, count: int) -> list[np.ndarray]:
    """`sample_windows`, with each hot or dead pixel replaced by a neighbour."""
    windows = sample_windows(image, side, count)
    fence = _fence(windows)
    return [_repaired(window, fence) for window in windows] if fence else windows


def without_hot_pixels(image: Micrograph) -> Micrograph:
    """The image, repaired in the same way."""
    fence = _fence(sample_windows(image, side=512, count=4), always=True)
    return map_tiles(partial(_repaired_tile, fence), image, halo=1) if fence else image


def _fence(windows: list[np.ndarray], always: bool = False) -> tuple[float, float] | None:
    """The values beyond which a pixel may be hot. None if there are no such pixels."""
    low, high = finite_range(windows, outliers=RARE) or (0.0, 0.0)
    fence = low - _FAR * (high - low), high + _FAR * (high - low)
    least, most = finite_range(windows) or fence
    return fence if low < high and (always or least < fence[0] or most > fence[1]) else None


def _repaired_tile(fence: tuple[float, float], tile: Tile, block: np.ndarray) -> np.ndarray:
    return _repaired(block, fence)[tile.inner]


def _repaired(block: np.ndarray, fence: tuple[float, float]) -> np.ndarray:
    if block.ndim == 3:
        return np.dstack([_repaired(plane, fence) for plane in np.moveaxis(block, -1, 0)])
    low, high = np.array(fence)
    beyond = ((block < low) | (block > high)) & np.isfinite(block)
    if not beyond.any():
        return block
    together = cv2.boxFilter(
        beyond.view(np.uint8), -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT
    )
    hot = np.argwhere(beyond & (together <= _MOST_TOGETHER))
    repaired = block.copy()
    for step in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        beside = (hot + step).clip(0, np.subtract(block.shape, 1))
        is_sound = ~beyond[*beside.T]
        repaired[*hot[is_sound].T] = block[*beside[is_sound].T]
    return repaired
