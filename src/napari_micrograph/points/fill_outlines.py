"""From outlines back to labels."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely

from napari_micrograph.chunks import Objects, Tile, even_slices, map_tiles
from napari_micrograph.core import InputError, Shapes, WholeImage, WholeLabels, method
from napari_micrograph.core.kernel import kernel
from napari_micrograph.core.tables import axis_column

_BATCH = 20_000


class _Polygons(NamedTuple):
    """Polygons in the order in which they are painted."""

    xy: np.ndarray  # closed rings, each followed by a row of NaN
    starts: np.ndarray
    stops: np.ndarray
    bounds: np.ndarray
    labels: np.ndarray


@method(title="Fill outlines", menu="segment", chunks=Objects())
def fill_outlines(outlines: Shapes, image: WholeImage, /) -> WholeLabels:
    """Turn hulls or drawn polygons into labels, so that they can be measured.

    A pixel belongs to a polygon if its centre lies inside. Where polygons overlap, the smaller one
    wins. Points and lines fill nothing.

    Parameters
    ----------
    outlines
        A table with a shapely ``geometry`` in x and y, as `hulls` returns it.
    image
        The image whose size the labels take. Its pixels are not used.

    Returns
    -------
    filled
        The ``cluster`` numbers, raised by one if they start at 0; else the row numbers from 1.

    Examples
    --------
    >>> ring = np.ones((3, 3), int)
    >>> ring[1, 1] = 0
    >>> int(mg.fill_outlines(mg.hulls(ring), ring).sum())
    9
    """
    if not isinstance(outlines, pd.DataFrame) or "geometry" not in outlines:
        raise InputError("Outlines must be a table with a 'geometry' column, as hulls returns it.")
    polygons, rows = _flattened(outlines)
    # Outlines that do not name a plane or frame apply to all of them.
    planes = {
        axis: outlines[axis_column(axis)].to_numpy()[rows]
        for axis in image.sizes
        if axis not in "YX" and axis_column(axis) in outlines
    }

    def fill(tile: Tile, block: np.ndarray) -> np.ndarray:
        here = np.ones(len(rows), bool)
        for axis, index in planes.items():
            here &= index == tile.frame[axis]
        labels = np.zeros(block.shape, polygons.labels.dtype)
        _paint(polygons, here, *tile.origin, labels)
        return labels

    return map_tiles(fill, image, dtype=polygons.labels.dtype)


def _flattened(outlines: pd.DataFrame) -> tuple[_Polygons, np.ndarray]:
    """The polygons, the largest first, and their rows in the table."""
    geometry = outlines["geometry"].to_numpy()
    numbers = (
        outlines["cluster"].to_numpy(np.int64)
        if "cluster" in outlines
        else np.arange(len(geometry))
    )
    numbers = numbers + max(0, 1 - numbers.min(initial=1))
    vertices, sizes = [], []
    for batch in even_slices(len(geometry), _BATCH):  # shapely copies every ring that it hands out
        parts, row_of_part = shapely.get_parts(geometry[batch], return_index=True)
        rings, part_of_ring = shapely.get_rings(parts, return_index=True)
        counts = shapely.get_num_coordinates(rings)
        vertices.append(np.insert(shapely.get_coordinates(rings), counts.cumsum(), np.nan, axis=0))
        sizes.append(np.bincount(row_of_part[part_of_ring], counts + 1, batch.stop - batch.start))
    ends = np.cumsum(np.concatenate([[0], *sizes])).astype(np.int64)
    rows = np.argsort(-shapely.area(geometry), kind="stable")
    labels = numbers[rows].astype(np.int32 if numbers.max(initial=0) < 2**31 else np.int64)
    bounds = shapely.bounds(geometry[rows])
    return _Polygons(np.concatenate(vertices), ends[rows], ends[rows + 1], bounds, labels), rows


@kernel
def _paint(polygons: _Polygons, here: np.ndarray, top: int, left: int, labels: np.ndarray) -> None:
    xy, starts, stops, bounds, numbers = polygons
    height, width = labels.shape
    crossings = np.empty(0)
    for i in range(len(numbers)):
        in_rows = bounds[i, 3] >= top and bounds[i, 1] < top + height
        if not (in_rows and here[i] and bounds[i, 2] >= left and bounds[i, 0] < left + width):
            continue
        if len(crossings) < stops[i] - starts[i]:
            crossings = np.empty(stops[i] - starts[i])
        for y in range(
            max(top, int(np.ceil(bounds[i, 1]))), min(top + height, int(np.ceil(bounds[i, 3])))
        ):
            count = 0
            for v in range(starts[i], stops[i] - 1):
                y0, y1 = xy[v, 1], xy[v + 1, 1]
                if y0 <= y < y1 or y1 <= y < y0:
                    x, slot = xy[v, 0] + (y - y0) / (y1 - y0) * (xy[v + 1, 0] - xy[v, 0]), count
                    while slot and crossings[slot - 1] > x:
                        crossings[slot] = crossings[slot - 1]
                        slot -= 1
                    crossings[slot], count = x, count + 1
            for k in range(0, count - 1, 2):
                start, stop = int(np.ceil(crossings[k])), int(np.ceil(crossings[k + 1]))
                labels[y - top, max(start - left, 0) : max(stop - left, 0)] = numbers[i]
