"""The spacing, direction and widths of lamellae, colony by colony."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Objects
from napari_micrograph.chunks.parked import Parked
from napari_micrograph.chunks.patchwork import patchwork
from napari_micrograph.core import Micrograph, Table, WholeImage, WholeLabels, WholeMask, method
from napari_micrograph.core.tables import calibrated
from napari_micrograph.measure.colony_pieces import find_pieces
from napari_micrograph.measure.colony_seams import join_pieces

LEAST_TRUSTED_PERIOD = 4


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
    slant, so their true spacing is smaller. Planes are measured one by one.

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

    References
    ----------
    M. Vazquez, A Consistent Density-Based Clustering Algorithm and its Application to
    Microstructure Image Segmentation (ICERM).

    Examples
    --------
    >>> stripes = np.sin(2 * np.pi * np.indices((128, 128))[1] / 12)
    >>> mg.measure_lamellae(stripes).colonies[["spacing_px", "direction_deg"]].round(1)
       spacing_px  direction_deg
    0        12.0           90.0
    """
    pieces = find_pieces(image, mask, maps)
    table, ids = join_pieces(pieces)

    def raster(reads: Iterable[Callable[[], np.ndarray]], dtype: np.dtype) -> Micrograph:
        return patchwork(list(zip((own.tile for own in pieces), reads, strict=True)), image, dtype)

    numbered = (partial(_numbered, own.labels, n) for own, n in zip(pieces, ids, strict=True))
    extras = (
        raster((parked.block for parked in kind), kind[0].dtype)
        for kind in zip(*(own.maps for own in pieces), strict=True)
    )
    return Lamellae(_with_derived_columns(table, image), raster(numbered, ids[0].dtype), *extras)


def _numbered(labels: Parked, ids: np.ndarray) -> np.ndarray:
    return ids[labels.block()]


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
