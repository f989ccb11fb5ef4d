"""Polygons as the pixels of one tile. A pixel is inside if its centre is."""

import numpy as np
import shapely

from napari_micrograph.chunks.tiling import Tile
from napari_micrograph.core.kernel import kernel


def paint_polygons(polygons: np.ndarray, values: np.ndarray, tile: Tile) -> np.ndarray:
    """The tile's core with each polygon's value painted in turn, by the even-odd rule."""
    parts, owner_of_part = shapely.get_parts(polygons, return_index=True)
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    xy, ring_of_vertex = shapely.get_coordinates(rings, return_index=True)
    starts = np.searchsorted(owner_of_part[part_of_ring][ring_of_vertex], range(len(polygons) + 1))
    rows, columns = tile.core
    painted = np.zeros((rows.stop - rows.start, columns.stop - columns.start), values.dtype)
    _paint(xy, ring_of_vertex, starts, values, rows.start, columns.start, painted)
    return painted


@kernel
def _paint(
    xy: np.ndarray,
    rings: np.ndarray,
    starts: np.ndarray,
    values: np.ndarray,
    top: int,
    left: int,
    painted: np.ndarray,
) -> None:
    crossings = np.empty(len(xy))
    for i, value in enumerate(values):
        first, last = top + len(painted), top
        for v in range(starts[i], starts[i + 1]):
            first, last = min(first, int(np.ceil(xy[v, 1]))), max(last, int(np.ceil(xy[v, 1])))
        for y in range(max(top, first), min(top + len(painted), last)):
            count = 0
            for v in range(starts[i], starts[i + 1] - 1):
                y0, y1 = xy[v, 1], xy[v + 1, 1]
                if (y0 <= y) != (y1 <= y) and rings[v] == rings[v + 1]:
                    x, slot = xy[v, 0] + (y - y0) / (y1 - y0) * (xy[v + 1, 0] - xy[v, 0]), count
                    while slot and crossings[slot - 1] > x:
                        crossings[slot] = crossings[slot - 1]
                        slot -= 1
                    crossings[slot], count = x, count + 1
            for k in range(0, count, 2):
                start, stop = int(np.ceil(crossings[k])), int(np.ceil(crossings[k + 1]))
                painted[y - top, max(start - left, 0) : max(stop - left, 0)] = value
