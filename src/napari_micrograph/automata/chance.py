"""Random numbers that depend only on the seed, the position and the step, and so not on tiles."""

import numpy as np

from napari_micrograph.chunks import Tile
from napari_micrograph.chunks.lottery import draw
from napari_micrograph.core.kernel import inline_kernel, kernel


def pixel_keys(tile: Tile, seed: int) -> np.ndarray:
    """A random uint64 for each pixel of the tile's block, from which `draw` makes more."""
    rows, columns = (np.arange(cut.start, cut.stop) for cut in tile.outer)
    return _keys(np.uint64(seed), tile.frame.get("Z", 0), rows, columns)


@inline_kernel
def direction(bits: np.uint64, turn: int) -> int:
    """One of the eight Moore neighbours. A draw holds 21 of them."""
    return np.int64(bits >> np.uint64(3 * turn) & np.uint64(7))  # type: ignore[return-value]


@kernel
def _keys(seed: np.uint64, plane: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    keys = np.empty((len(rows), len(columns)), np.uint64)
    for y, row in enumerate(rows):
        row_key = draw(draw(seed, plane), row)
        for x, column in enumerate(columns):
            keys[y, x] = draw(row_key, column)
    return keys
