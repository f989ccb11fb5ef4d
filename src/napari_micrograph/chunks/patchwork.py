"""An image put together from parts that were computed earlier and parked."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from napari_micrograph.chunks.drivers import gather_tiles, map_tiles
from napari_micrograph.chunks.parked import Parked
from napari_micrograph.chunks.tiling import Tile, relative
from napari_micrograph.core import Micrograph

# A tile of a plane, and a function that gives the pixels of its core.
Patch = tuple[Tile, Callable[[], np.ndarray]]


def patchwork(patches: Sequence[Patch], like: Micrograph, dtype: DTypeLike) -> Micrograph:
    """The image that the patches cover, in the chunks of `like`, which is not read."""
    blank = like.with_data(np.zeros_like(like.data, np.uint8))
    quilt = _Quilt(patches, like.shape, dtype)
    return map_tiles(_core, blank, dtype=dtype, shared=quilt)


def parked(mask: Micrograph) -> Micrograph:
    """A lazy mask computed once, as input for tiles.

    Tiles that differ from its chunks would make dask hold most of it in memory.
    """
    if not mask.is_lazy or isinstance(mask.data, _Quilt):
        return mask
    patches = gather_tiles(lambda tile, block: (tile, Parked.of(block).block), mask)
    return mask.with_data(_Quilt(patches, mask.shape, mask.dtype))


def _core(tile: Tile, blank: np.ndarray, quilt: "_Quilt") -> np.ndarray:
    return quilt[*tile.frame.values(), *tile.core]


class _Quilt:
    """A lazy array from which a box of one plane can be read."""

    def __init__(self, patches: Sequence[Patch], shape: tuple[int, ...], dtype: DTypeLike) -> None:
        self.shape, self.ndim, self.dtype = shape, len(shape), np.dtype(dtype)
        self.chunks = (1,) * self.ndim  # any box is as good as another
        self._planes: dict[tuple[int, ...], list[Patch]] = {}
        for patch in patches:
            self._planes.setdefault(tuple(patch[0].frame.values()), []).append(patch)

    def __getitem__(self, index: tuple[Any, ...]) -> np.ndarray:
        box = index[-2:]
        block = np.empty([cut.stop - cut.start for cut in box], self.dtype)
        for tile, pixels in self._planes[index[:-2]]:
            common = [
                slice(max(a.start, b.start), min(a.stop, b.stop))
                for a, b in zip(box, tile.core, strict=True)
            ]
            if all(cut.start < cut.stop for cut in common):
                block[relative(common, box)] = pixels()[relative(common, tile.core)]
        return block
