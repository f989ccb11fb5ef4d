"""A table of each object's size, shape and intensity."""

from functools import partial

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Objects, even_slices, gather_tiles, run_threads
from napari_micrograph.chunks.runs import group_order
from napari_micrograph.chunks.threads import release_memory
from napari_micrograph.core import Micrograph, Table, WholeImage, WholeLabels, method
from napari_micrograph.core.tables import axis_column, calibrated, distinct_rows
from napari_micrograph.measure.calipers import calipers
from napari_micrograph.measure.columns import intensity_columns, shape_columns
from napari_micrograph.measure.sums import TileSums, add_sums, empty_sums, tile_sums

_BATCH = 10_000


@method(title="Measure objects", menu="measure", chunks=Objects())
def measure_objects(labels: WholeLabels, image: WholeImage | None = None, /) -> Table:
    """Measure the size, shape and intensity of each labelled object.

    A volume is measured in 3D. Each time frame is measured on its own.

    Parameters
    ----------
    labels
        A positive number per object.
    image
        The image whose intensities to measure, channel by channel. Pixels that are NaN or infinite
        are left out.

    Returns
    -------
    objects
        A row per object. Sizes are in pixels and, if either input is calibrated, in physical units
        too. The manual's page on measurements defines each column.

    Examples
    --------
    >>> square = mg.Micrograph(np.ones((10, 10), int), pixel_size={"Y": 0.5, "X": 0.2})
    >>> mg.measure_objects(square)[["label", "area_px", "area_um2"]]
       label  area_px  area_um2
    0      1      100      10.0
    """
    spacing = labels.spacing(labels.spatial_axes)
    channels = _channels(labels, image)
    tiles = gather_tiles(
        partial(tile_sums, spacing), labels, *channels.values(), halo=(1,) * len(spacing)
    )
    keys, rows = _objects(tiles)
    ferets = _calipers(tiles, rows, len(keys), spacing[0]) if len(spacing) == 2 else None
    sums = empty_sums(len(keys), len(channels))
    while tiles:  # each tile is let go once it is merged, to save memory
        part = tiles.pop()
        rows, own = np.split(rows, [len(rows) - len(part.labels)])
        add_sums(part.sums, own, sums)
    if labels.is_lazy:
        release_memory()

    columns = {name: keys[name].to_numpy() for name in ["label", *keys.columns[:-1]]}
    columns |= shape_columns(sums, ferets, labels)
    for number, suffix in enumerate(channels):
        columns |= intensity_columns(sums.intensity[:, number], suffix)
    table = pd.DataFrame(columns, copy=False)
    return calibrated(table, labels.axes, labels.pixel_size, labels.unit)


def _channels(labels: Micrograph, image: Micrograph | None) -> dict[str, Micrograph]:
    """The images to measure, by the ending of their columns' names."""
    if image is None:
        return {}
    if "C" not in image.axes or "C" in labels.axes:
        return {"": image}
    return {f"_c{number}": image.select({"C": number}) for number in range(image.sizes["C"])}


def _objects(tiles: list[TileSums]) -> tuple[pd.DataFrame, np.ndarray]:
    """The frame and label of each object, and the object of each row of each tile."""
    counts = [len(tile.labels) for tile in tiles]
    keys = {axis_column(a): np.repeat([t.frame[a] for t in tiles], counts) for a in tiles[0].frame}
    return distinct_rows(pd.DataFrame(keys | {"label": np.concatenate([t.labels for t in tiles])}))


def _calipers(tiles: list[TileSums], rows: np.ndarray, count: int, aspect: float) -> np.ndarray:
    corners = np.concatenate([tile.corners for tile in tiles])
    ends = np.cumsum(np.concatenate([[0], *(tile.corner_counts for tile in tiles)]))
    order, starts = group_order(rows, count)
    pieces = np.column_stack([ends[order], ends[order + 1]])
    return np.concatenate(
        run_threads(
            lambda batch: calipers(corners, pieces, starts[batch.start : batch.stop + 1], aspect),
            even_slices(count, _BATCH),
        )
    )
