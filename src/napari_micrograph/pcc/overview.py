"""A plane of any size at a resolution that fits in memory."""

from collections.abc import Callable
from math import ceil, prod, sqrt
from typing import NamedTuple

import numpy as np

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.core import Micrograph
from napari_micrograph.pcc.colours import is_valid
from napari_micrograph.pcc.model import CompetitionModel

_MOST_PIXELS, _MOST_SIDE = 2**19, 4096

# Gives the levels of a tile's core from the planes of its block.
LevelsOf = Callable[[Tile, np.ndarray], np.ndarray]


class Overview(NamedTuple):
    """Every `stride`-th pixel."""

    stride: int
    planes: np.ndarray
    levels: np.ndarray
    painted: np.ndarray  # a mask per class

    @classmethod
    def of(
        cls,
        image: Micrograph,
        scribbles: Micrograph,
        model: CompetitionModel,
        levels_of: LevelsOf,
        halo: int,
    ) -> "Overview":
        size = scribbles.shape
        stride = ceil(max(sqrt(prod(size) / _MOST_PIXELS), max(size) / _MOST_SIDE))

        def shrink(tile: Tile, block: np.ndarray, strokes: np.ndarray) -> tuple:
            planes = model.colours.planes(block)
            levels, planes = levels_of(tile, planes), planes[:, *tile.inner]
            taken = [slice(-part.start % stride, None, stride) for part in tile.core]
            target = [
                slice(-(-part.start // stride), -(-part.stop // stride)) for part in tile.core
            ]
            strokes, valid = strokes[tile.inner], is_valid(planes)
            # Thin strokes would fall between the pixels taken, so each marks the nearest one.
            marks = []
            for value in model.classes:
                y, x = np.nonzero((strokes == value) & valid)
                marks.append(
                    ((y + tile.core[0].start) // stride, (x + tile.core[1].start) // stride)
                )
            return target, planes[:, *taken].copy(), levels[:, *taken].copy(), marks

        shape = tuple(-(-side // stride) for side in size)
        planes = np.empty((len(model.mixing), *shape), np.float32)
        levels = np.empty((len(model.classes), *shape), np.float32)
        painted = np.zeros(levels.shape, bool)
        for target, *parts, marks in gather_tiles(shrink, image, scribbles, halo=halo):
            planes[:, *target], levels[:, *target] = parts
            for mask, where in zip(painted, marks, strict=True):
                mask[where] = True
        return cls(stride, planes, levels, painted)


def enlarged(maps: np.ndarray, stride: int, region: tuple[slice, ...]) -> np.ndarray:
    """Maps on an overview's pixels, interpolated over a region of the full plane."""
    if stride == 1:
        return maps[:, *region]
    for axis, part in enumerate(region, 1):
        before, rest = np.divmod(np.arange(part.start, part.stop), stride)
        share = (rest / stride).astype(np.float32).reshape(-1, *[1] * (2 - axis))
        maps = (1 - share) * maps.take(before, axis) + share * maps.take(
            before + 1, axis, mode="clip"
        )
    return maps
