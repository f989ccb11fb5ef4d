"""Keeping the connected marks that hold a strong one, across tiles."""

from itertools import product

import numpy as np

from napari_micrograph.chunks.components import Components, Pieces
from napari_micrograph.chunks.drivers import two_passes
from napari_micrograph.chunks.runs import paint_runs
from napari_micrograph.chunks.tiling import Tile
from napari_micrograph.core import Micrograph

WEAK, STRONG = 1, 2


def hysteresis(grades: Micrograph) -> Micrograph:
    """1 on the marks of each plane that are `STRONG` or joined to such by `WEAK` ones, else 0."""
    parts = _Hysteresis(np.array(list(product([0], (-1, 0, 1), (-1, 0, 1)))), halo=(1, 1))
    return two_passes(
        parts.find_strong, parts.choose, parts.keep, grades, halo=parts.halo, dtype=np.uint8
    )


class _Hysteresis(Components):
    def find_strong(self, tile: Tile, grades: np.ndarray) -> tuple[Pieces, np.ndarray]:
        marks = grades != 0
        runs, piece, count = self._label(tile, marks)
        is_strong = np.zeros(count, bool)
        if count:
            # Between the end of a run and the start of the next, all grades are 0.
            starts = runs.row.astype(np.int64) * grades.shape[1] + runs.start
            is_strong[piece[np.maximum.reduceat(grades.ravel(), starts) == STRONG]] = True
        return self.summarise(tile, marks), is_strong

    def choose(self, tiles: list[tuple[Pieces, np.ndarray]]) -> dict[tuple[int, ...], np.ndarray]:
        """For each tile, which of its pieces to keep."""
        ids = self.join([pieces for pieces, _ in tiles])
        kept = np.zeros(1 + sum(map(len, ids.values())), bool)
        for pieces, is_strong in tiles:
            kept[ids[pieces.key][is_strong]] = True
        return {key: kept[own] for key, own in ids.items()}

    def keep(
        self, tile: Tile, grades: np.ndarray, kept: dict[tuple[int, ...], np.ndarray]
    ) -> np.ndarray:
        runs, piece, _ = self._label(tile, grades != 0)
        edges = np.zeros(grades.shape, np.uint8)
        paint_runs(runs, kept[tile.key][piece], edges)
        return edges[tile.inner]
