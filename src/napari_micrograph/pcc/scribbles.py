"""Bringing what the user painted or drew onto the image's pixels."""

from math import prod
from typing import Any

import numpy as np

from napari_micrograph.chunks.channels import with_channels_last
from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.core.roles import column_named

CLASS_COLUMNS = ("class", "label", "cluster")
_MOST_CHANNELS = 32
_PEN_RADIUS = 1.5


def on_one_grid(image: Micrograph, scribbles: Micrograph) -> tuple[Micrograph, Micrograph]:
    """Join strokes from all channels; under a plane of strokes, take a short stack for channels."""
    if "C" in scribbles.axes and "C" not in image.axes:
        data = scribbles.data.max(axis=scribbles.axes.index("C"))
        scribbles = scribbles.with_data(data, scribbles.axes.replace("C", ""))
    if scribbles.ndim == 2 and image.axes == "ZYX" and min(image.shape) <= _MOST_CHANNELS:
        image = with_channels_last(image, prod(image.shape) // prod(scribbles.shape))
    if (size := tuple(image.sizes.values())) != scribbles.shape:
        raise InputError(
            f"The scribbles have {scribbles.shape} pixels but the image has {size}. "
            "Paint them on a layer of the image's size."
        )
    return image, image.with_data(scribbles.data, "".join(image.sizes))


def filled_strokes(table: Any, image: Any) -> Micrograph:
    """A table of points, lines or polygons as scribbles for `image`; lazy if the image is."""
    import shapely  # these are slow to import

    from napari_micrograph.core.tables import as_points
    from napari_micrograph.points.fill_outlines import fill_outlines, thickened

    column = column_named(table, *CLASS_COLUMNS)
    if column is None:
        raise InputError(
            "A table of strokes needs a column named 'class' that numbers them from 1."
        )
    numbers = table[column].to_numpy()
    if len(table) and (numbers.dtype.kind not in "iuf" or not np.all(numbers >= 1)):
        raise InputError(f"The column {column!r} must give every stroke a number from 1 up.")
    if "geometry" in table:
        geometry = table["geometry"].to_numpy()
    else:
        table = as_points(table)
        geometry = shapely.points(table[["x", "y"]].to_numpy(float))
    rows = table.assign(geometry=thickened(geometry, _PEN_RADIUS), cluster=numbers)
    if "z" in rows:
        rows["z"] = rows["z"].round()
    grid = as_micrograph(image)
    grid = grid.select(dict.fromkeys("CS", 0))
    # A blank stands in for the image, so that a lazy one is not read.
    return fill_outlines(rows, grid.with_data(np.zeros_like(grid.data, np.uint8)))
