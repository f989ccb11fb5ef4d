"""The share of an image that each phase covers, and its mean over several fields."""

from collections.abc import Sequence
from functools import partial
from math import prod
from typing import Literal

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Objects, Tile, gather_tiles
from napari_micrograph.chunks.runs import find_runs
from napari_micrograph.core import InputError, Table, WholeImage, WholeLabels, method
from napari_micrograph.core.roles import is_table
from napari_micrograph.core.tables import axis_column, calibrated

__all__ = ["mean_over_fields"]

_FIELD_COLUMNS = ("image", *map(axis_column, "RTCZ"))


@method(title="Phase fractions", menu="measure", chunks=Objects())
def phase_fractions(
    labels: WholeLabels,
    image: WholeImage | None = None,
    /,
    *,
    zero: Literal["auto", "phase", "outside"] = "auto",
    over_fields: bool = False,
) -> Table:
    """Measure the share of each field that each phase covers.

    Each plane of a stack is a field.

    Parameters
    ----------
    labels
        A number for each phase.
    image
        The image that was labelled. Its pixels that are NaN or infinite count in no fraction.
    zero
        Whether 0 is a phase, as after a threshold, or lies outside the specimen. By default it is
        a phase if the image is there to tell the two apart.
    over_fields
        Give the mean over the fields with its 95% interval, instead of a row per field.

    Returns
    -------
    fractions
        A row per field and phase with its ``label``, ``area_px`` and ``fraction``, or the table of
        `mean_over_fields`.

    Examples
    --------
    >>> mg.phase_fractions(np.array([[1, 1, 1, 2, 0]]))
       label  area_px  fraction
    0      1        3      0.75
    1      2        1      0.25
    """
    if image and "C" in image.axes and "C" not in labels.axes:
        image = image.select({"C": 0})
    with_zero = zero == "phase" or (zero == "auto" and image is not None)
    parts = gather_tiles(partial(_areas, with_zero), labels, *filter(None, [image]))
    fields = [axis_column(axis) for axis in labels.sizes if axis not in "YX"]
    table = pd.concat(parts).groupby([*fields, "label"], as_index=False).sum()
    areas = table["area_px"]
    if labels.pixel_size:
        table[f"area_{labels.unit}2"] = areas * prod(labels.pixel_size[axis] for axis in "YX")
    totals = table.groupby(fields)["area_px"].transform("sum") if fields else areas.sum()
    table["fraction"] = areas / totals
    table = mean_over_fields(table) if over_fields else table
    return calibrated(table, labels.axes, labels.pixel_size, labels.unit)


def _areas(
    with_zero: bool, tile: Tile, labels: np.ndarray, image: np.ndarray | None = None
) -> pd.DataFrame:
    total = labels.size
    if image is not None and image.dtype.kind == "f":
        valid = np.isfinite(image)
        labels, total = labels * valid, int(np.count_nonzero(valid))
    runs = find_runs(labels)
    codes, values = pd.factorize(runs.value)
    areas = np.bincount(codes, runs.stop - runs.start).astype(np.int64)
    if with_zero and areas.sum() < total:
        values, areas = (
            np.append(values, values.dtype.type(0)),
            np.append(areas, total - areas.sum()),
        )
    field = {axis_column(axis): index for axis, index in tile.frame.items()}
    return pd.DataFrame(field | {"label": values.astype(np.int64), "area_px": areas})


def mean_over_fields(
    tables: pd.DataFrame | Sequence[pd.DataFrame], column: str = "fraction"
) -> pd.DataFrame:
    """The mean of a column over fields, with its 95% interval, for each ``label`` if there is one.

    Fields are told apart by their table, and by its ``image``, ``frame`` or ``z`` columns. A phase
    that a field lacks counts as 0 there. The ``interval_95`` is the half width ``t · s / √n``, and
    the ``relative_accuracy`` is that over the mean. A single field has no interval.

    Examples
    --------
    >>> fields = [[[1, 1, 1, 2]], [[1, 1, 2, 2]], [[1, 1, 1, 1]]]
    >>> mg.mean_over_fields([mg.phase_fractions(field) for field in fields]).round(2)
       label  fields  mean  interval_95  relative_accuracy
    0      1       3  0.75         0.62               0.83
    1      2       3  0.25         0.62               2.48
    """
    from scipy.special import stdtrit  # slow to import

    tables = [tables] if isinstance(tables, pd.DataFrame) else list(tables)
    if not tables or not all(is_table(table, column) for table in tables):
        raise InputError(f"Give tables with a column {column!r}, or name another column.")
    table = pd.concat([own.assign(table=number) for number, own in enumerate(tables)])
    values = table[[column]]
    if "label" in table:
        fields = ["table", *(name for name in _FIELD_COLUMNS if name in table)]
        grouped = table.groupby([*fields, "label"], dropna=False)[column]
        values = grouped.mean().unstack("label", fill_value=0)
    count, mean = values.count(), values.mean()
    interval = stdtrit(count - 1, 0.975) * values.sem()
    summary = {"fields": count, "mean": mean, "interval_95": interval}
    return pd.DataFrame(summary | {"relative_accuracy": interval / mean}).reset_index(
        drop="label" not in table
    )
