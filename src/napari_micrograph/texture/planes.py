"""Smoothing and resampling with a known reach, so that a halo makes tiles agree with the whole."""

from functools import partial
from math import ceil

import cv2
import numpy as np

from napari_micrograph.chunks import Tile
from napari_micrograph.filters.gaps import blur_over_gaps

# Pyramids and cells start at multiples of this in the whole image, wherever a tile starts.
GRID = 16


def reach(sigma: float) -> int:
    return ceil(2.5 * sigma)


def blur(array: np.ndarray, sigma: float) -> np.ndarray:
    side = 2 * reach(sigma) + 1
    blurred = cv2.GaussianBlur(array, (side, side), sigma, borderType=cv2.BORDER_REFLECT)
    return blurred.reshape(array.shape)


def weighted_blur(array: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """The local mean of the values that have weight; 0 where there are none."""
    return blur_over_gaps(partial(blur, sigma=sigma), array, weights)


def rescaled(array: np.ndarray, factor: float) -> np.ndarray:
    """Block means if `factor` is below 1, else linear interpolation."""
    if factor == 1:
        return array
    height, width = (round(side * factor) for side in array.shape[:2])
    how = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    resized = cv2.resize(array, (width, height), interpolation=how)
    return resized.reshape(height, width, *array.shape[2:])


def padded(array: np.ndarray, step: int = GRID) -> np.ndarray:
    """Mirrored on past its ends to whole steps."""
    margins = [(0, -side % step) for side in array.shape[:2]]
    return np.pad(array, margins + [(0, 0)] * (array.ndim - 2), "symmetric")


def on_grid(tile: Tile, block: np.ndarray) -> tuple[np.ndarray, tuple[slice, ...]]:
    """A block trimmed to start on the grid, and its core. The halo must allow `GRID` for this."""
    top, left = starts = [-origin % GRID for origin in tile.origin]
    core = (slice(c.start - s, c.stop - s) for c, s in zip(tile.inner, starts, strict=True))
    return block[top:, left:], tuple(core)
