"""The colonies of lamellae in each tile of an image, and their measurements.

Colonies reach farther than any halo, so the tiles lie in fixed places: then the result does not
depend on the chunks.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.chunks.inputs import repeated
from napari_micrograph.chunks.parked import Parked
from napari_micrograph.chunks.patchwork import parked
from napari_micrograph.core import Micrograph
from napari_micrograph.texture.colonies import (
    bright_stripes,
    find_colonies,
    refined_period,
    weighted_median,
)
from napari_micrograph.texture.scaling import standardised, typical_scale
from napari_micrograph.texture.striped_areas import fit_stripes, striped_areas
from napari_micrograph.texture.waves import CELL, Waves, local_waves

SIDE, HALO = 1536, 128  # the halo is two of the longest periods
_COLUMNS = {
    "label": int,
    "spacing_px": float,
    "area_px": int,
    "heading": complex,
    "bright_share": float,
    "centroid_y_px": float,
    "centroid_x_px": float,
}


class Pieces(NamedTuple):
    """What one tile knows."""

    tile: Tile
    table: pd.DataFrame  # a row per label in the core
    labels: Parked  # of the core
    maps: list[Parked]  # of the core: the spacing, the direction and the stripes, if wanted
    seams: dict[tuple[int, int], Parked]  # the labels on both sides, by axis and position


def find_pieces(image: Micrograph, mask: Micrograph | None, maps: bool) -> list[Pieces]:
    """Without a `mask`, the striped areas are measured."""
    if mask is None and max(image.sizes["Y"], image.sizes["X"]) > SIDE:
        mask = striped_areas(image)
    measure = partial(_pieces, image.spacing("Y")[0], image.pixel_size.get("X", 1), maps)
    inputs = [image, parked(repeated(mask, image))] if mask else [image]
    return gather_tiles(measure, *inputs, halo=HALO, side=SIDE)


def degrees(heading: np.ndarray) -> np.ndarray:
    return np.round(np.angle(heading, deg=True) / 2, 3) % 180


def _pieces(
    aspect: float,
    pixel_width: float,
    maps: bool,
    tile: Tile,
    image: np.ndarray,
    mask: np.ndarray | None = None,
) -> Pieces:
    pixels, valid = standardised(image, *typical_scale([image]))
    waves = local_waves(pixels)
    if mask is None:
        mask = striped_areas(image, **fit_stripes([image], waves=[waves]))
    striped = (mask != 0) & valid
    cells, weights = find_colonies(waves, striped[::CELL, ::CELL])
    waves = waves._replace(down=waves.down / aspect)
    period, heading = waves.period, waves.heading
    # A rim of pixels lies in cells whose first pixel is not striped.
    labels = _enlarged(np.where(cells, cells, ndimage.maximum_filter(cells, 3)), image) * striped
    in_core = np.zeros(image.shape, bool)
    in_core[tile.inner] = True
    stripes, rows = np.zeros(image.shape, np.uint8), []
    steady = ndimage.value_indices(cells * (weights > 0), ignore_value=0)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        inside, at = labels[box] == label, steady[label]
        if not (own := inside & in_core[box]).any():
            continue
        spacing, turn = weighted_median(period[at], weights[at]), heading[at] @ weights[at]
        spacing = refined_period(pixels[box], inside, spacing, turn, aspect)
        bright = bright_stripes(pixels[box], inside, spacing)[own]
        stripes[box][own] = 1 + bright
        centre = np.argwhere(own).mean(axis=0) + [side.start for side in box] + tile.origin
        turn /= weights[at].sum()
        rows.append((label, spacing, len(bright), turn, bright.mean(), *centre))
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    rasters = [labels, *([*_maps(waves, labels, pixel_width), stripes] if maps else ())]
    labels_of_core, *others = (Parked.of(raster[tile.inner]) for raster in rasters)
    return Pieces(tile, table, labels_of_core, others, _seams(tile, labels))


def _enlarged(cells: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cells.repeat(CELL, 0).repeat(CELL, 1)[: len(like), : like.shape[1]]


def _maps(waves: Waves, labels: np.ndarray, pixel_width: float) -> list[np.ndarray]:
    fields = (waves.period * pixel_width, degrees(waves.heading))
    known = (labels > 0) & _enlarged(waves.strength > 0, labels)
    return [np.where(known, _enlarged(f, known), np.nan).astype(np.float32) for f in fields]


def _seams(tile: Tile, labels: np.ndarray) -> dict[tuple[int, int], Parked]:
    """Bands of half a halo on each side. Their rows run along the seam."""
    bands = {}
    for axis, core in enumerate(tile.core):
        lines = np.moveaxis(labels, axis, 0)[:, tile.inner[1 - axis]]
        for place in {core.start, core.stop} - {0, tile.whole[axis]}:
            middle = place - tile.origin[axis]
            bands[axis, place] = Parked.of(lines[middle - HALO // 2 : middle + HALO // 2])
    return bands
