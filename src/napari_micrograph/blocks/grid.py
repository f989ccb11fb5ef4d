"""Where the blocks lie, and going over them tile by tile."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from napari_micrograph.blocks.features import Feature, describe
from napari_micrograph.chunks import Tile, gather_tiles, map_tiles
from napari_micrograph.chunks.lottery import drawn, tickets
from napari_micrograph.core import Micrograph

_BATCH_PIXELS = 2**17


class BlockGrid(NamedTuple):
    """Cells `step` wide, each described by the window `block` wide around it.

    A window that would cross the image's border is moved inside, so all have one size.
    """

    block: int
    step: int
    features: tuple[Feature, ...]

    def sample(self, image: Micrograph, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The features of up to `count` random blocks, and of the block beside each."""
        cells = prod(-(-n // self.step) if a in "YX" else n for a, n in image.sizes.items())
        # Tiles keep a generous share, in case most of the image is missing.
        share = min(1.0, 8 * count / cells)
        parts = gather_tiles(
            partial(self._sample_tile, share, seed), image, halo=2 * self.block + self.step
        )
        places, own, beside = (np.concatenate(part) for part in zip(*parts, strict=True))
        chosen = drawn(places, count, seed)
        return own[chosen], beside[chosen]

    def paint(self, image: Micrograph, classify: Callable[[np.ndarray], np.ndarray]) -> Micrograph:
        """Give each cell the class of its features, and 0 to missing pixels."""
        function = partial(self._paint_tile, classify)
        return map_tiles(function, image, halo=self.block + self.step, dtype=np.uint8)

    def _sample_tile(
        self, share: float, seed: int, tile: Tile, pixels: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        owned = (np.arange(-(-c.start // self.step), -(-c.stop // self.step)) for c in tile.core)
        cells = _all_pairs(*owned)
        places = (tile.frame_number * tile.whole[0] + cells[:, 0]) * tile.whole[1] + cells[:, 1]
        kept = tickets(places, seed) <= share * 2.0**64
        cells, places = cells[kept], places[kept]
        own = self._describe(tile, pixels, cells * self.step)
        beside = self._describe(tile, pixels, cells * self.step + (0, self.block))
        known = np.isfinite(own).all(axis=1)
        return places[known], own[known], beside[known]

    def _paint_tile(
        self, classify: Callable[[np.ndarray], np.ndarray], tile: Tile, pixels: np.ndarray
    ) -> np.ndarray:
        rows, columns = (np.arange(c.start, c.stop) // self.step for c in tile.core)
        cells = _all_pairs(np.unique(rows), np.unique(columns))
        described = self._describe(tile, pixels, cells * self.step)
        classes, known = np.zeros(len(cells), np.uint8), np.isfinite(described).all(axis=1)
        classes[known] = classify(described[known])
        by_cell = classes.reshape(rows[-1] - rows[0] + 1, -1)
        return by_cell[:, columns - columns[0]][rows - rows[0]] * np.isfinite(pixels[tile.inner])

    def _describe(self, tile: Tile, pixels: np.ndarray, corners: np.ndarray) -> np.ndarray:
        """The features of the cells with these corners; NaN where a window has no pixels."""
        shape = np.minimum(self.block, tile.whole)
        starts = (corners - (self.block - self.step) // 2).clip(0, tile.whole - shape) - tile.origin
        windows = sliding_window_view(pixels, tuple(shape))
        described = np.full((len(corners), len(self.features)), np.nan)
        batch = max(1, _BATCH_PIXELS // self.block**2)
        for first in range(0, len(corners), batch):
            rows = np.arange(first, min(first + batch, len(corners)))
            stack = windows[starts[rows, 0], starts[rows, 1]].astype(float)
            if pixels.dtype.kind == "f":
                stack[missing := ~np.isfinite(stack)] = np.nan
                filled = ~missing.all(axis=(1, 2))
                rows, stack = rows[filled], stack[filled]
            if len(rows):
                described[rows] = describe(stack, self.features)
        return described


def _all_pairs(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.column_stack([np.repeat(rows, len(columns)), np.tile(columns, len(rows))])
