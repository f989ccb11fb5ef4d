"""Samples of an image that depend on position alone, and so not on its chunks."""

from math import isqrt

import numpy as np

from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.core import Micrograph


def sample_windows(image: Micrograph, side: int, count: int) -> list[np.ndarray]:
    """At most `count` windows of up to `side` × `side` pixels, spread over the image's planes."""
    sizes = image.sizes
    planes = list(np.ndindex(*(n for axis, n in sizes.items() if axis not in "YX")))
    planes = [planes[start] for start in _spread(len(planes), 1, count)]
    across = isqrt(count // len(planes))
    windows = [
        image.select(
            dict(zip((axis for axis in sizes if axis not in "YX"), plane, strict=True))
            | {"Y": slice(top, top + side), "X": slice(left, left + side)}
        ).data
        for plane in planes
        for top in _spread(sizes["Y"], side, across)
        for left in _spread(sizes["X"], side, across)
    ]
    if image.is_lazy:
        from napari_micrograph.chunks.scheduling import compute  # dask is slow to import

        windows = list(compute(*windows))
    return [as_block(window) for window in windows]


def _spread(length: int, side: int, most: int) -> list[int]:
    """The starts of windows that are centred in equal parts of `length`."""
    count = min(most, -(-length // side))
    centres = (np.arange(count) + 0.5) * length / count
    return np.clip(centres - side / 2, 0, max(0, length - side)).astype(int).tolist()
