"""Samples of an image that depend on position alone, and so not on its chunks."""

from itertools import product
from math import isqrt

import numpy as np

from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.core import Micrograph

# Steps of the R2 sequence, whose points cover a square evenly however many there are.
_STAGGER = np.array([0.7548777, 0.5698403])


def sample_windows(
    image: Micrograph, side: int, count: int, *, staggered: bool = True
) -> list[np.ndarray]:
    """At most `count` windows of up to `side` × `side` pixels, spread over the image's planes.

    Unless they are `staggered`, all could see the same part of each field of a mosaic or an array.
    """
    others = {axis: n for axis, n in image.sizes.items() if axis not in "YX"}
    planes = list(np.ndindex(*others.values()))
    planes = [planes[start] for start in _spread(len(planes), 1, count)]
    across, lengths = isqrt(count // len(planes)), [image.sizes[axis] for axis in "YX"]
    starts = [_spread(length, side, across) for length in lengths]
    room = np.maximum(np.divide(lengths, list(map(len, starts))) - side, 0) * staggered
    windows = []
    for number, (plane, corner) in enumerate(product(planes, product(*starts))):
        shift = ((0.5 + number * _STAGGER) % 1 - 0.5) * room
        top, left = (corner + shift.astype(int)).tolist()
        cuts = {"Y": slice(top, top + side), "X": slice(left, left + side)}
        windows.append(image.select(dict(zip(others, plane, strict=True)) | cuts).data)
    if image.is_lazy:
        from napari_micrograph.chunks.scheduling import compute  # dask is slow to import

        windows = list(compute(*windows))
    return [as_block(window) for window in windows]


def _spread(length: int, side: int, most: int) -> list[int]:
    """The starts of windows that are centred in equal parts of `length`."""
    count = min(most, -(-length // side))
    centres = (np.arange(count) + 0.5) * length / count
    return np.clip(centres - side / 2, 0, max(0, length - side)).astype(int).tolist()
