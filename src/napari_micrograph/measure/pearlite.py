"""The three figures that describe a pearlitic steel."""

from typing import Literal

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Objects
from napari_micrograph.core import Table, WholeImage, WholeMask, method
from napari_micrograph.core.tables import axis_column, calibrated
from napari_micrograph.measure.lamellae import LEAST_TRUSTED_PERIOD, plane_lamellae
from napari_micrograph.texture.bounded import whole_planes
from napari_micrograph.texture.colonies import weighted_median


@method(title="Measure pearlite", menu="measure", chunks=Objects())
def measure_pearlite(
    image: WholeImage,
    pearlite: WholeMask | None = None,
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
    ferrite
        Which stripes are ferrite. They are usually dark in an electron microscope, and bright in a
        light microscope.

    Returns
    -------
    summary
        A row per plane. The spacing is the median over the colonies' area; it is not ``resolved``
        if it is under 4 pixels.

    Examples
    --------
    >>> summary = mg.measure_pearlite(mg.pearlite_steel(pearlite=1, ferrite=0.7).image)
    >>> summary[["pearlite_fraction", "ferrite_in_pearlite"]].round(1)
       pearlite_fraction  ferrite_in_pearlite
    0                1.0                  0.7
    """
    rows = []
    for where, pixels, mask in whole_planes(image, pearlite):
        found = plane_lamellae(pixels, mask, image.spacing("Y")[0])
        valid, areas = np.isfinite(pixels).sum(), found.table["area_px"]
        bright = spacing = np.nan
        if len(areas):
            bright = np.average(found.table["bright_share"], weights=areas)
            spacing = median_spacing(found.table)
        row = {axis_column(axis): index for axis, index in where.items()} | {
            "pearlite_fraction": found.striped.sum() / valid if valid else np.nan,
            "ferrite_in_pearlite": bright if ferrite == "bright" else 1 - bright,
            "apparent_spacing_px": spacing,
        }
        if image.pixel_size:
            row[f"apparent_spacing_{image.unit}"] = spacing * image.pixel_size["X"]
        rows.append(row | {"resolved": spacing >= LEAST_TRUSTED_PERIOD})
    table = pd.DataFrame(rows).dropna(subset="pearlite_fraction", ignore_index=True)
    return calibrated(table, image.axes, image.pixel_size, image.unit)


def median_spacing(colonies: pd.DataFrame) -> float:
    """The spacing that half of the colonies' area exceeds."""
    return weighted_median(colonies["spacing_px"].to_numpy(), colonies["area_px"].to_numpy())
