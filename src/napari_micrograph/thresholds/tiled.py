"""Thresholds at the centres of tiles, blended smoothly in between."""

import numpy as np

from napari_micrograph.chunks import Tile
from napari_micrograph.core import InputError
from napari_micrograph.thresholds.histogram import Histogram
from napari_micrograph.thresholds.threshold import split_histogram


def tile_centres(block: Tile, width: int) -> list[np.ndarray]:
    """The rows and columns of the centres in a block: border to border, at most `width` apart."""
    centres = []
    for length, outer in zip(block.whole, block.outer, strict=True):
        along = np.linspace(0, length - 1, -(-(length - 1) // width) + 1).round().astype(int)
        centres.append(along[(outer.start <= along) & (along < outer.stop)] - outer.start)
    return centres


def histogram_levels(codes: np.ndarray, width: int, wanted: np.ndarray, method: str) -> np.ndarray:
    """A global method's level in the window around each `wanted` pixel; NaN if it finds none."""
    levels, reach = np.full(codes.shape, np.nan, np.float32), width // 2
    for y, x in np.argwhere(wanted):
        window = codes[max(0, y - reach) : y + reach + 1, max(0, x - reach) : x + reach + 1]
        values, counts = np.unique(window[window >= 0], return_counts=True)
        try:
            levels[y, x] = split_histogram(Histogram(values.astype(float), counts), method).level
        except InputError:
            continue
    return levels


def blended(levels: np.ndarray, centres: list[np.ndarray]) -> np.ndarray:
    """Interpolate between the levels at the centres, leaving out those that are not finite."""
    known = levels[np.ix_(*centres)]
    total_and_weight = np.stack([np.where(np.isfinite(known), known, 0), np.isfinite(known)])
    for axis, (along, length) in enumerate(zip(centres, levels.shape, strict=True)):
        pixels = np.arange(length)
        before = (np.searchsorted(along, pixels, "right") - 1).clip(0)
        after = np.minimum(before + 1, len(along) - 1)
        share = ((pixels - along[before]) / np.maximum(along[after] - along[before], 1)).clip(0, 1)
        start, end = (total_and_weight.take(side, axis + 1) for side in (before, after))
        total_and_weight = start + (end - start) * np.expand_dims(
            share.astype(np.float32), 1 - axis
        )
    with np.errstate(invalid="ignore"):
        return total_and_weight[0] / total_and_weight[1]
