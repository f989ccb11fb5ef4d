"""Connected components that reach across tiles.

Each tile labels its block, halo included. A run in the halo lies in the core of another tile, which
ties the two tiles' pieces together. Only runs near a seam are kept between the passes.
"""

from typing import NamedTuple

import numpy as np

from napari_micrograph.chunks.runs import Runs, as_volume, find_runs, paint_runs
from napari_micrograph.chunks.tiling import Tile
from napari_micrograph.core.kernel import kernel
from napari_micrograph.core.union_find import number_sets, union

_NOWHERE = np.iinfo(np.int64).max


class Pieces(NamedTuple):
    """What one tile knows. A place is a pixel's position in the scan order of all frames."""

    key: tuple[int, ...]
    first_place: np.ndarray  # per piece, within the core
    rim: np.ndarray  # place and piece of the core's runs that other tiles see
    halo: np.ndarray  # place and piece of the runs in the halo


class Components:
    """The two passes of labelling, for `two_passes`.

    Parameters
    ----------
    offsets
        The steps (dz, dy, dx) that connect two pixels of equal value. They must be symmetric, and
        without gaps along x.
    halo
        The halo of both passes, at least as long as the steps.
    """

    def __init__(self, offsets: np.ndarray, halo: tuple[int, ...]) -> None:
        earlier = offsets[(offsets[:, 0] < 0) | ((offsets[:, 0] == 0) & (offsets[:, 1] <= 0))]
        rows, row_of_offset = np.unique(earlier[:, :2], axis=0, return_inverse=True)
        widths = np.bincount(row_of_offset.ravel()) // 2
        self._reach = np.column_stack([rows, widths])
        self.halo = halo

    def summarise(self, tile: Tile, block: np.ndarray) -> Pieces:
        runs, piece, count = self._label(tile, block)
        inner = _in_3d([(cut.start, cut.stop) for cut in tile.inner], (0, 1))
        geometry = (_in_3d(tile.origin, 0), _in_3d(tile.whole, 1), _in_3d(self.halo, 0), inner)
        seams = _seams(runs, piece, count, block.shape[-2], tile.frame_number, *geometry)
        return Pieces(tile.key, *seams)

    @staticmethod
    def join(tiles: list[Pieces]) -> dict[tuple[int, ...], np.ndarray]:
        """For each tile, the final id of each of its pieces: from 1, in scan order."""
        starts = np.cumsum([0] + [len(tile.first_place) for tile in tiles])
        shifts = [(0, start) for start in starts[:-1]]
        rim = np.concatenate([t.rim + shift for t, shift in zip(tiles, shifts, strict=True)])
        halo = np.concatenate([t.halo + shift for t, shift in zip(tiles, shifts, strict=True)])
        rim = rim[np.argsort(rim[:, 0])]
        owners = rim[np.searchsorted(rim[:, 0], halo[:, 0], side="right") - 1, 1]
        component, count = _connect(starts[-1], halo[:, 1].copy(), owners)
        first_place = np.full(count, _NOWHERE)
        np.minimum.at(first_place, component, np.concatenate([t.first_place for t in tiles]))
        ids = np.empty(count, np.int32)
        ids[np.argsort(first_place)] = np.arange(1, count + 1)
        return dict(
            zip((t.key for t in tiles), np.split(ids[component], starts[1:-1]), strict=True)
        )

    def paint(
        self, tile: Tile, block: np.ndarray, ids: dict[tuple[int, ...], np.ndarray]
    ) -> np.ndarray:
        """The final labels of the whole block, halo included."""
        runs, piece, _ = self._label(tile, block)
        labels = np.zeros(block.shape, np.int32)
        paint_runs(runs, ids[tile.key][piece], labels.reshape(-1, block.shape[-1]))
        return labels

    def _label(self, tile: Tile, block: np.ndarray) -> tuple[Runs, np.ndarray, int]:
        runs = find_runs(block, tile.inner[-1])
        depth, height, _ = as_volume(block).shape
        row_starts = np.searchsorted(runs.row, np.arange(depth * height + 1, dtype=np.int32))
        piece, count = _label_runs(runs, row_starts, height, self._reach)
        return runs, piece, count


def _in_3d(per_axis: list | tuple, depth: object) -> np.ndarray:
    return np.array([depth, *per_axis][-3:])


@kernel
def _label_runs(
    runs: Runs, row_starts: np.ndarray, height: int, reach: np.ndarray
) -> tuple[np.ndarray, int]:
    start, stop, value = runs.start, runs.stop, runs.value
    parent = np.arange(len(start))
    for row in range(len(row_starts) - 1):
        for k in range(len(reach)):
            z, y, width = row // height + reach[k, 0], row % height + reach[k, 1], reach[k, 2]
            if z < 0 or not 0 <= y < height:
                continue
            first, last = row_starts[z * height + y], row_starts[z * height + y + 1]
            for run in range(row_starts[row], row_starts[row + 1]):
                while first < last and stop[first] + width <= start[run]:
                    first += 1
                for other in range(first, min(last, run)):
                    if start[other] >= stop[run] + width:
                        break
                    if value[other] == value[run]:
                        union(parent, other, run)
    return number_sets(parent)


@kernel
def _seams(
    runs: Runs,
    piece: np.ndarray,
    count: int,
    height: int,
    frame: int,
    origin: np.ndarray,
    whole: np.ndarray,
    halo: np.ndarray,
    inner: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    first_place = np.full(count, _NOWHERE)
    noted = np.empty((len(piece), 2), np.int64)  # the rim from the front, the halo from the back
    in_rim, in_halo = 0, len(piece)
    for i in range(len(piece)):
        low = (runs.row[i] // height, runs.row[i] % height, np.int64(runs.start[i]))
        high = (low[0] + 1, low[1] + 1, np.int64(runs.stop[i]))
        place, inside, deep = frame, True, True
        for axis in range(3):
            place = place * whole[axis] + origin[axis] + low[axis]
            margin = min(low[axis] - inner[axis, 0], inner[axis, 1] - high[axis])
            inside, deep = inside and margin >= 0, deep and margin >= halo[axis]
        if not inside:
            in_halo -= 1
            noted[in_halo, 0], noted[in_halo, 1] = place, piece[i]
            continue
        first_place[piece[i]] = min(first_place[piece[i]], place)
        if not deep:
            noted[in_rim, 0], noted[in_rim, 1] = place, piece[i]
            in_rim += 1
    return first_place, noted[:in_rim].copy(), noted[in_halo:].copy()


@kernel
def _connect(count: int, these: np.ndarray, those: np.ndarray) -> tuple[np.ndarray, int]:
    parent = np.arange(count)
    for i in range(len(these)):
        union(parent, these[i], those[i])
    return number_sets(parent)
