"""From outlines back to labels."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely

from napari_micrograph.chunks import Objects, Tile, map_tiles
from napari_micrograph.chunks.polygons import paint_polygons
from napari_micrograph.core import InputError, Shapes, WholeImage, WholeLabels, method
from napari_micrograph.core.geometry import measure_outlines
from napari_micrograph.core.tables import axis_column


class _Outlines(NamedTuple):
    geometry: Any
    numbers: np.ndarray
    bounds: np.ndarray
    planes: dict[str, np.ndarray]


@method(title="Fill outlines", menu="objects", chunks=Objects())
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
    geometry = outlines["geometry"]
    numbers = (
        outlines["cluster"].to_numpy(np.int64)
        if "cluster" in outlines
        else np.arange(len(geometry))
    )
    numbers = numbers + max(0, 1 - numbers.min(initial=1))
    numbers = numbers.astype(np.int32 if numbers.max(initial=0) < 2**31 else np.int64)
    # Outlines that do not name a plane or frame apply to all of them.
    planes = {
        axis: outlines[axis_column(axis)].to_numpy()
        for axis in image.sizes
        if axis not in "YX" and axis_column(axis) in outlines
    }
    bounds = np.ascontiguousarray(measure_outlines(geometry, shapely.bounds).T)
    shared = _Outlines(geometry.array, numbers, bounds, planes)
    return map_tiles(_fill, image, dtype=numbers.dtype, shared=shared)


def thickened(geometry: np.ndarray, radius: float) -> np.ndarray:
    """Points and lines, which would fill nothing, as the areas that a pen of that radius covers."""
    return np.where(shapely.area(geometry) > 0, geometry, shapely.buffer(geometry, radius))


def _fill(tile: Tile, block: np.ndarray, outlines: _Outlines) -> np.ndarray:
    (left, top, right, bottom), (rows, columns) = outlines.bounds, tile.core
    here = np.flatnonzero((bottom >= rows.start) & (top < rows.stop))
    here = here[(right[here] >= columns.start) & (left[here] < columns.stop)]
    for axis, index in outlines.planes.items():
        here = here[index[here] == tile.frame[axis]]
    polygons = np.asarray(outlines.geometry[here], object)
    largest_first = np.argsort(-shapely.area(polygons), kind="stable")
    return paint_polygons(polygons[largest_first], outlines.numbers[here[largest_first]], tile)
