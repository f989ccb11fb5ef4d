"""The user's strokes: brought onto the image's pixels, checked and sampled."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.chunks.lottery import even_tickets
from napari_micrograph.core import InputError, Micrograph

CLASS_COLUMNS = ("class", "label", "cluster")
MOST_CLASSES = 64
_MOST_PER_CLASS = 2000
_MOST_CHANNELS = 32
_PEN_RADIUS = 1.5


class Strokes(NamedTuple):
    """Painted pixels, evenly mixed, so that the first few of a class are a fair sample of it."""

    classes: np.ndarray  # the painted values, rising
    places: np.ndarray  # a row of coordinates per pixel
    teams: np.ndarray  # each pixel's index in `classes`


def sample_strokes(scribbles: Micrograph) -> Strokes:
    """A sample that depends on position alone, and so not on the chunks."""

    def painted(tile: Tile, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        y, x = np.divmod(np.flatnonzero(block != 0), block.shape[1])
        where = tile.frame | {"Y": y + tile.origin[0], "X": x + tile.origin[1]}
        pixels = np.ravel_multi_index([where[axis] for axis in scribbles.axes], scribbles.shape)
        return _thinned(np.asarray(pixels), block[y, x])

    pixels, values = _thinned(
        *map(np.concatenate, zip(*gather_tiles(painted, scribbles), strict=True))
    )
    classes, teams = np.unique(values, return_inverse=True)
    check_classes(classes)
    return Strokes(classes, np.column_stack(np.unravel_index(pixels, scribbles.shape)), teams)


def check_classes(classes: np.ndarray, where: str = "") -> None:
    if len(classes) == 0:
        raise InputError(
            f"There are no strokes{where}. Paint one on each kind of region, each kind with its "
            "own label: for example 1 on the background and 2 on an object."
        )
    if len(classes) == 1:
        raise InputError(
            f"All strokes{where} are of class {int(classes[0])}. Choose another label and paint a "
            "stroke on a different kind of region, such as the background."
        )


def _thinned(pixels: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    classes = np.unique(values)
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"The scribbles hold more than {MOST_CLASSES} different values. Use one label per kind "
            "of region, not one per object."
        )
    keys = even_tickets(pixels)
    kept = np.zeros(len(pixels), bool)
    for value in classes:
        own = np.flatnonzero(values == value)
        kept[own[keys[own].argpartition(min(_MOST_PER_CLASS, len(own) - 1))[:_MOST_PER_CLASS]]] = 1
    order = np.flatnonzero(kept)[keys[kept].argsort()]
    return pixels[order], values[order]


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


def with_channels_last(image: Micrograph, count: int) -> Micrograph:
    """A bare stack with `count` channels first or last, which has been taken for a volume."""
    if image.axes == "ZYX" and image.shape[0] == count:
        return image.with_data(np.moveaxis(image.data, 0, -1), "YXS")
    if image.axes == "ZYX" and image.shape[-1] == count:
        return Micrograph(image.data, "YXS")
    return image


def drawn(table: Any, image: Any) -> Micrograph:
    """A table of points, lines or polygons as scribbles for `image`; lazy if the image is."""
    import shapely  # these are slow to import

    from napari_micrograph.core.tables import as_points
    from napari_micrograph.points.fill_outlines import fill_outlines

    column = next((name for name in CLASS_COLUMNS if name in table), None)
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
    filled = np.where(shapely.area(geometry) > 0, geometry, shapely.buffer(geometry, _PEN_RADIUS))
    rows = table.assign(geometry=filled, cluster=numbers)
    if "z" in rows:
        rows["z"] = rows["z"].round()
    grid = as_micrograph(image)
    grid = grid.select(dict.fromkeys("CS", 0))
    # A blank stands in for the image, so that a lazy one is not read.
    return fill_outlines(rows, grid.with_data(np.zeros_like(grid.data, np.uint8)))
