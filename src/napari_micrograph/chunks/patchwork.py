"""An image put together from parts that were computed earlier and parked."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from napari_micrograph.chunks.drivers import map_tiles
from napari_micrograph.chunks.tiling import Tile, relative
from napari_micrograph.core import Micrograph

# A tile of a plane, and a function that gives the pixels of its core.
Patch = tuple[Tile, Callable[[], np.ndarray]]


def patchwork(patches: Sequence[Patch], like: Micrograph, dtype: DTypeLike) -> Micrograph:
    """The image that the patches cover, in the chunks of `like`, which is not read."""
    blank = like.with_data(np.zeros_like(like.data, np.uint8))
    frames: dict[int, list[Patch]] = {}
    for patch in patches:
        frames.setdefault(patch[0].frame_number, []).append(patch)
    return map_tiles(partial(_sew, dtype), blank, dtype=dtype, shared=frames)


def _sew(
    dtype: DTypeLike, tile: Tile, blank: np.ndarray, frames: dict[int, list[Patch]]
) -> np.ndarray:
    block = np.empty(blank.shape, dtype)
    for other, pixels in frames[tile.frame_number]:
        common = [
            slice(max(a.start, b.start), min(a.stop, b.stop))
            for a, b in zip(tile.core, other.core, strict=True)
        ]
        if all(cut.start < cut.stop for cut in common):
            block[relative(common, tile.core)] = pixels()[relative(common, other.core)]
    return block
