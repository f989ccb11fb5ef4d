"""The user's strokes: checked and sampled."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.chunks.lottery import even_tickets
from napari_micrograph.core import InputError, Micrograph

MOST_CLASSES = 64
_MOST_PER_CLASS = 2000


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
