"""The three figures that describe a pearlitic steel."""

from collections import defaultdict
from typing import Literal

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Objects, Tile, gather_tiles
from napari_micrograph.chunks.inputs import repeated
from napari_micrograph.chunks.patchwork import parked
from napari_micrograph.core import InputError, Table, WholeImage, WholeMask, method
from napari_micrograph.core.roles import is_table
from napari_micrograph.core.tables import axis_column, calibrated
from napari_micrograph.measure.colony_pieces import find_pieces
from napari_micrograph.measure.colony_seams import join_pieces, median_spacing
from napari_micrograph.measure.lamellae import LEAST_TRUSTED_PERIOD
from napari_micrograph.texture.striped_areas import striped_areas


@method(title="Measure pearlite", menu="measure", chunks=Objects())
def measure_pearlite(
    image: WholeImage,
    pearlite: WholeMask | None = None,
    colonies: Table | None = None,
    /,
    *,
    ferrite: Literal["bright", "dark"] = "dark",
) -> Table:
    """Measure the fraction of pearlite, the ferrite within it, and the apparent spacing.

    Parameters
    ----------
    image
        A micrograph of steel in which the lamellae are resolved. Pixels that are NaN or infinite
        count in no fraction.
    pearlite
        Where the pearlite is. By default, what `striped_areas` finds.
    colonies
        The table from `measure_lamellae` for this image and mask, which saves finding them again.
    ferrite
        Which stripes are ferrite. They are usually dark in an electron microscope, and bright in a
        light microscope.

    Returns
    -------
    summary
        A row per plane. The spacing is the median over the colonies' area; it is not ``resolved``
        if it is under 4 pixels.

    References
    ----------
    M. Vazquez, A Consistent Density-Based Clustering Algorithm and its Application to
    Microstructure Image Segmentation (ICERM).

    Examples
    --------
    >>> summary = mg.measure_pearlite(mg.pearlite_steel(pearlite=1, ferrite=0.7).image)
    >>> summary[["pearlite_fraction", "ferrite_in_pearlite"]].round(1)
       pearlite_fraction  ferrite_in_pearlite
    0                1.0                  0.7
    """
    pearlite = parked(repeated(pearlite or striped_areas(image), image))
    if colonies is None:
        colonies, _ = join_pieces(find_pieces(image, pearlite, maps=False))
    frames = [axis_column(axis) for axis in image.sizes if axis not in "YX"]
    if not is_table(colonies, "spacing_px", "area_px", "bright_share", *frames):
        raise InputError("The colonies must be the table from measure_lamellae for this image.")
    counts: dict[tuple, np.ndarray] = defaultdict(lambda: np.zeros(2, int))
    for where, part in gather_tiles(_count, image, pearlite):
        counts[where] += part
    rows = []
    for where, (striped, valid) in counts.items():
        own = colonies
        for column, index in where:
            own = own[own[column] == index]
        bright = spacing = np.nan
        if len(own):
            bright = np.average(own["bright_share"], weights=own["area_px"])
            spacing = median_spacing(own)
        row = dict(where) | {
            "pearlite_fraction": striped / valid if valid else np.nan,
            "ferrite_in_pearlite": bright if ferrite == "bright" else 1 - bright,
            "apparent_spacing_px": spacing,
        }
        if image.pixel_size:
            row[f"apparent_spacing_{image.unit}"] = spacing * image.pixel_size["X"]
        rows.append(row | {"resolved": spacing >= LEAST_TRUSTED_PERIOD})
    table = pd.DataFrame(rows).dropna(subset="pearlite_fraction", ignore_index=True)
    return calibrated(table, image.axes, image.pixel_size, image.unit)


def _count(tile: Tile, pixels: np.ndarray, mask: np.ndarray) -> tuple[tuple, list]:
    valid = np.isfinite(pixels)
    where = tuple((axis_column(axis), index) for axis, index in tile.frame.items())
    return where, [np.count_nonzero(valid & (mask != 0)), np.count_nonzero(valid)]
