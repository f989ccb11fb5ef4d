"""The spacing, direction and widths of lamellae, colony by colony."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

from napari_micrograph.chunks import Objects
from napari_micrograph.core import Micrograph, Table, WholeImage, WholeLabels, WholeMask, method
from napari_micrograph.core.tables import axis_column, calibrated
from napari_micrograph.texture.bounded import stacked, whole_planes
from napari_micrograph.texture.colonies import (
    bright_stripes,
    find_colonies,
    refined_period,
    weighted_median,
)
from napari_micrograph.texture.planes import grey_range, standardised
from napari_micrograph.texture.striped_areas import fit_stripes, striped_areas
from napari_micrograph.texture.waves import CELL, Waves, local_waves

LEAST_TRUSTED_PERIOD = 4
_COLUMNS = {
    "label": int,
    "spacing_px": float,
    "area_px": int,
    "direction_deg": float,
    "bright_share": float,
    "centroid_y_px": float,
    "centroid_x_px": float,
}


class Lamellae(NamedTuple):
    colonies: Table
    labels: WholeLabels
    spacing: WholeImage | None = None
    direction: WholeImage | None = None
    stripes: WholeLabels | None = None


class _Layers(NamedTuple):
    """The labels take the table's name, which links the two, and lie on top."""

    spacing: WholeImage | None
    direction: WholeImage | None
    stripes: WholeLabels | None
    colonies: WholeLabels


class PlaneLamellae(NamedTuple):
    table: pd.DataFrame
    striped: np.ndarray
    labels: np.ndarray
    stripes: np.ndarray
    waves: Waves


@method(
    title="Measure lamellae",
    menu="measure",
    chunks=Objects(),
    show=lambda result: _Layers(result.spacing, result.direction, result.stripes, result.labels),
)
def measure_lamellae(
    image: WholeImage, mask: WholeMask | None = None, /, *, maps: bool = False
) -> Lamellae:
    """Measure the apparent spacing, direction and widths of stripes in each colony.

    The spacing is the period: one bright and one dark stripe. A section cuts most colonies at a
    slant, so their true spacing is smaller. Planes are measured one by one, in memory.

    Parameters
    ----------
    image
        A micrograph with stripes whose period is 4 to 64 pixels.
    mask
        The area to measure. By default, what `striped_areas` finds.
    maps
        Also give the spacing, the direction and the kind of stripe at each pixel.

    Returns
    -------
    Lamellae
        A table of the ``colonies`` and their ``labels``. With `maps`, also the ``spacing`` in
        physical units if there are any, the ``direction`` in degrees anticlockwise from the x axis,
        and the ``stripes``: 1 for dark, 2 for bright.

    Examples
    --------
    >>> stripes = np.sin(2 * np.pi * np.indices((128, 128))[1] / 12)
    >>> mg.measure_lamellae(stripes).colonies[["spacing_px", "direction_deg"]].round(1)
       spacing_px  direction_deg
    0        12.0           90.0
    """
    tables, rasters, count = [], [], 0
    for where, pixels, region in whole_planes(image, mask):
        found = plane_lamellae(pixels, region, image.spacing("Y")[0])
        found.table["label"] += count
        tables.append(found.table.assign(**{axis_column(a): i for a, i in where.items()}))
        labels = np.where(found.labels > 0, found.labels + count, 0)
        rasters.append([labels, *(_maps(found, image) if maps else ())])
        count += len(found.table)
    table = _with_derived_columns(pd.concat(tables, ignore_index=True), image)
    return Lamellae(table, *(stacked(list(planes), image) for planes in zip(*rasters, strict=True)))


def plane_lamellae(image: np.ndarray, mask: np.ndarray | None, aspect: float) -> PlaneLamellae:
    """Measure one plane, whose pixels are `aspect` times as high as wide."""
    pixels, valid = standardised(image, *grey_range([image]))
    waves = local_waves(pixels)
    if mask is None:
        mask = striped_areas(image, **fit_stripes([image], waves=[waves]))
    striped = (mask != 0) & valid
    cells, weights = find_colonies(waves, striped[::CELL, ::CELL])
    waves = waves._replace(down=waves.down / aspect)
    period, heading = waves.period, waves.heading
    # A rim of pixels lies in cells whose first pixel is not striped.
    labels = _enlarged(np.where(cells, cells, ndimage.maximum_filter(cells, 3)), image) * striped
    stripes, rows = np.zeros(image.shape, np.uint8), []
    steady = ndimage.value_indices(cells * (weights > 0), ignore_value=0)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        inside, at = labels[box] == label, steady[label]
        spacing, turn = weighted_median(period[at], weights[at]), heading[at] @ weights[at]
        spacing = refined_period(pixels[box], inside, spacing, turn, aspect)
        bright = bright_stripes(pixels[box], inside, spacing)[inside]
        stripes[box][inside] = 1 + bright
        centre = np.argwhere(inside).mean(axis=0) + [side.start for side in box]
        rows.append((label, spacing, len(bright), _degrees(turn), bright.mean(), *centre))
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    return PlaneLamellae(table, striped, labels, stripes, waves)


def _degrees(heading: np.ndarray) -> np.ndarray:
    return np.round(np.angle(heading, deg=True) / 2, 3) % 180


def _enlarged(cells: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cells.repeat(CELL, 0).repeat(CELL, 1)[: len(like), : like.shape[1]]


def _maps(found: PlaneLamellae, image: Micrograph) -> list[np.ndarray]:
    fields = (found.waves.period * image.pixel_size.get("X", 1), _degrees(found.waves.heading))
    known = (found.labels > 0) & _enlarged(found.waves.strength > 0, found.labels)
    maps = [np.where(known, _enlarged(f, known), np.nan).astype(np.float32) for f in fields]
    return [*maps, found.stripes]


def _with_derived_columns(table: pd.DataFrame, image: Micrograph) -> pd.DataFrame:
    table.insert(5, "dark_share", 1 - table["bright_share"])
    for place, kind in enumerate(("bright", "dark"), 6):
        table.insert(place, f"{kind}_width_px", table[f"{kind}_share"] * table["spacing_px"])
    table.insert(2, "resolved", table["spacing_px"] >= LEAST_TRUSTED_PERIOD)
    if size := image.pixel_size:
        scales = {"area": size["X"] * size["Y"]}
        scales |= dict.fromkeys(("spacing", "bright_width", "dark_width"), size["X"])
        for name, scale in scales.items():
            place = list(table).index(f"{name}_px") + 1
            unit = image.unit + "2" * (name == "area")
            table.insert(place, f"{name}_{unit}", table[f"{name}_px"] * scale)
    return calibrated(table, image.axes, image.pixel_size, image.unit)
