"""Where the tiles of an image lie."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from napari_micrograph.chunks.threads import WORKERS, equal_slices, even_slices

# Large enough that neither dask's work per chunk nor a halo adds much.
CHUNK_SIDE = 2048

# A tile and its temporary arrays should stay in the processor's cache. An image that is smaller
# than the cores' tiles together is still shared among them, unless starting threads costs more.
_TILE_PIXELS, _LEAST_TILE_PIXELS = 2**20, 2**17
_TILE_WIDTH = 4096
_TILE_DEPTH = 32


class Tile(NamedTuple):
    """A part of one plane or volume. Its slices are in the pixels of the whole."""

    frame: dict[str, int]  # the index along each other axis
    frame_number: int  # that frame's place in scan order
    core: tuple[slice, ...]  # the pixels that this tile answers for
    outer: tuple[slice, ...]  # the core and its halo, which stops at the image's border
    whole: tuple[int, ...]  # the shape of the plane or volume

    @property
    def inner(self) -> tuple[slice, ...]:
        """The core, as slices of the tile's block."""
        return relative(self.core, self.outer)

    @property
    def origin(self) -> tuple[int, ...]:
        """The position of the block's first pixel."""
        return tuple(outer.start for outer in self.outer)

    def around(self, core: Sequence[slice], halo: int) -> "Tile":
        """Another tile of the same plane or volume."""
        outer = tuple(
            slice(max(part.start - halo, 0), min(part.stop + halo, size))
            for part, size in zip(core, self.whole, strict=True)
        )
        return self._replace(core=tuple(core), outer=outer)

    def parts(self, side: int, halo: int) -> list["Tile"]:
        """The core as tiles of at most `side` pixels, which bounds memory whatever the chunks."""
        cuts = [
            [slice(c.start + own.start, c.start + own.stop) for own in _at_most(c, side)]
            for c in self.core
        ]
        return [self.around(core, halo) for core in product(*cuts)]

    @classmethod
    def of_plane(cls, whole: Sequence[int]) -> "Tile":
        """All of a single plane."""
        everything = tuple(slice(0, size) for size in whole)
        return cls({}, 0, everything, everything, tuple(whole))

    @property
    def key(self) -> tuple[int, ...]:
        """Tells this tile from the others of its image."""
        return (self.frame_number, *(core.start for core in self.core))


class Tiling(NamedTuple):
    """A grid of tiles: the cuts along each axis, and the halo along the spatial ones."""

    cuts: Mapping[str, Sequence[slice]]
    halo: Mapping[str, int]

    @classmethod
    def for_memory(cls, sizes: Mapping[str, int], halo: Mapping[str, int]) -> "Tiling":
        """Strips, which need no copy, tall enough that the halo adds little work."""
        most = dict.fromkeys(sizes, 1) | {"X": max(_TILE_WIDTH, 8 * halo["X"])}
        if "Z" in halo:
            most["Z"] = max(_TILE_DEPTH, 8 * halo["Z"])
        row = prod(min(sizes[axis], most[axis]) for axis in halo if axis != "Y")
        pixels = np.clip(prod(sizes.values()) // WORKERS, _LEAST_TILE_PIXELS, _TILE_PIXELS)
        most["Y"] = max(int(pixels) // row, 8 * halo["Y"], 16)
        return cls({axis: even_slices(sizes[axis], most[axis]) for axis in sizes}, halo)

    @classmethod
    def fixed(cls, sizes: Mapping[str, int], halo: Mapping[str, int], side: int) -> "Tiling":
        """Equal tiles of at most `side` pixels, the same on every machine."""
        counts = {axis: -(-n // side) if axis in halo else n for axis, n in sizes.items()}
        return cls({axis: equal_slices(sizes[axis], counts[axis]) for axis in sizes}, halo)

    @property
    def sizes(self) -> dict[str, int]:
        return {axis: cuts[-1].stop for axis, cuts in self.cuts.items()}

    def tile(self, index: Sequence[int]) -> Tile:
        at = {axis: cuts[i] for (axis, cuts), i in zip(self.cuts.items(), index, strict=False)}
        sizes = self.sizes
        frame = {axis: cut.start for axis, cut in at.items() if axis not in self.halo}
        return Tile(
            frame=frame,
            frame_number=reduce(lambda n, axis: n * sizes[axis] + frame[axis], frame, 0),
            core=tuple(at[axis] for axis in self.halo),
            outer=tuple(
                slice(max(0, at[axis].start - halo), min(sizes[axis], at[axis].stop + halo))
                for axis, halo in self.halo.items()
            ),
            whole=tuple(sizes[axis] for axis in self.halo),
        )

    def tiles(self) -> list[Tile]:
        return [self.tile(i) for i in product(*(range(len(cuts)) for cuts in self.cuts.values()))]

    def locate(self, tile: Tile, part: Sequence[slice]) -> tuple[int | slice, ...]:
        """`part`, the tile's core or outer slices, as an index into the whole array."""
        where = tile.frame | dict(zip(self.halo, part, strict=True))
        return tuple(where[axis] for axis in self.cuts)


def _at_most(part: slice, side: int) -> list[slice]:
    length = part.stop - part.start
    return equal_slices(length, -(-length // side))


def relative(part: Sequence[slice], block: Sequence[slice]) -> tuple[slice, ...]:
    """`part` as slices of `block`, where both are slices of the whole."""
    return tuple(
        slice(own.start - other.start, own.stop - other.start)
        for own, other in zip(part, block, strict=True)
    )


def as_block(array: np.ndarray) -> np.ndarray:
    """Contiguous, native and read-only, so that inputs are safe and kernels compile once."""
    dtype = np.float32 if array.dtype.char == "e" else array.dtype.newbyteorder("=")
    block = np.ascontiguousarray(array, dtype).view()
    block.flags.writeable = False
    return block
