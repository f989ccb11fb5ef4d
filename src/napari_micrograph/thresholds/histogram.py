"""The intensity histogram of an image of any size and type."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.core import Micrograph
from napari_micrograph.core.intensities import check_magnitude, finite_range
from napari_micrograph.core.kernel import kernel

_BINS = 2**16


class Histogram(NamedTuple):
    """The occupied bins only. Integers of up to 16 bits have a bin per value."""

    values: np.ndarray  # the greatest value that each bin can hold
    counts: np.ndarray


def histogram(image: Micrograph) -> Histogram:
    """Count the finite pixels."""
    return _counted(lambda count: gather_tiles(partial(_of_block, count), image), image.dtype)


def sample_histogram(values: np.ndarray) -> Histogram:
    """The same for a sample in memory."""
    return _counted(lambda count: [count(as_block(values))] if values.size else [], values.dtype)


def _of_block(count: Callable[[np.ndarray], Any], tile: Tile, block: np.ndarray) -> Any:
    return count(block)


def _counted(each_block: Callable[[Callable], list], dtype: np.dtype) -> Histogram:
    if dtype.kind != "f" and dtype.itemsize <= 2:
        codes = np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}")
        value_of_code = codes.view(f"i{dtype.itemsize}") if dtype.kind == "i" else codes
        return _merged(each_block(_count_codes), value_of_code.astype(float))
    ranges = [ends for ends in each_block(_range_of_block) if ends]
    if not ranges:
        return Histogram(np.empty(0), np.empty(0, np.int64))
    low, high = np.min(ranges), np.max(ranges)
    check_magnitude(low, high)
    step = (high - low) / (_BINS - 1) or 1.0
    # Bins are centred on low + i * step, so whole-numbered data never lies on an edge.
    edges = low + (np.arange(_BINS) + 0.5) * step
    return _merged(each_block(partial(_count_bins, low, step)), edges)


def _merged(tiles: list[tuple[int, np.ndarray]], values: np.ndarray) -> Histogram:
    counts = np.zeros(len(values), np.int64)
    for first, part in tiles:
        counts[first : first + len(part)] += part
    occupied = np.flatnonzero(counts > 0)
    if values[-1] < values[0]:  # signed integers, whose negative values have the high codes
        occupied = occupied[np.argsort(values[occupied], kind="stable")]
    return Histogram(values[occupied], counts[occupied])


def _range_of_block(block: np.ndarray) -> tuple[float, float] | None:
    return finite_range([block])


def _count_codes(block: np.ndarray) -> tuple[int, np.ndarray]:
    return _trimmed(_tally_codes(block.reshape(-1).view(f"u{block.itemsize}"), 256**block.itemsize))


def _count_bins(low: float, step: float, block: np.ndarray) -> tuple[int, np.ndarray]:
    values = block if block.dtype.kind == "f" else block.astype(float)
    return _trimmed(_tally_bins(as_block(values).reshape(-1), low, 1 / step))


@kernel
def _trimmed(counts: np.ndarray) -> tuple[int, np.ndarray]:
    """The first occupied bin and the counts from there to the last, to keep summaries small."""
    first, last = 0, len(counts)
    while first < last and counts[first] == 0:
        first += 1
    while first < last and counts[last - 1] == 0:
        last -= 1
    return first, counts[first:last].copy()


@kernel
def _tally_codes(codes: np.ndarray, bins: int) -> np.ndarray:
    counts = np.zeros(bins, np.uint32)
    for i in range(len(codes)):
        counts[codes[i]] += 1
    return counts


@kernel
def _tally_bins(values: np.ndarray, low: float, scale: float) -> np.ndarray:
    counts = np.zeros(_BINS, np.uint32)
    for i in range(len(values)):
        value = np.float64(values[i])
        if np.isfinite(value):
            counts[min(int((value - low) * scale + 0.5), _BINS - 1)] += 1
    return counts
