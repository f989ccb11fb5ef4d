"""How tables of points, outlines and measurements say where their rows lie."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from napari_micrograph.core.errors import InputError

_NAMED_AXES = {"T": "frame", "C": "channel", "R": "position"}


def axis_column(axis: str) -> str:
    """The column that holds a row's index along `axis`."""
    return _NAMED_AXES.get(axis, axis.lower())


def calibrated(table: pd.DataFrame, axes: str, pixel_size: Mapping[str, float], unit: str) -> Any:
    """`table`, noting the grid that its coordinates refer to."""
    table.attrs = {"axes": axes, "pixel_size": dict(pixel_size), "unit": unit}
    return table


def grid_of(table: pd.DataFrame) -> tuple[str, dict[str, float], str]:
    """The axes, pixel size and unit that a table's coordinates refer to."""
    present = "".join(axis for axis in "TRCZ" if axis_column(axis) in table)
    attrs = table.attrs
    return attrs.get("axes", present + "YX"), attrs.get("pixel_size", {}), attrs.get("unit", "um")


def as_points(points: Any) -> pd.DataFrame:
    """A table with finite ``y`` and ``x`` columns, and ``z`` in 3D, from a table or an array."""
    points = pd.DataFrame(points) if isinstance(points, dict) else points
    table = _with_standard_names(points) if isinstance(points, pd.DataFrame) else _table_of(points)
    if not {"y", "x"} <= set(table.columns):
        found = ", ".join(map(str, table.columns)) or "none"
        raise InputError(f"A table of points needs columns named x and y. This one has: {found}.")
    for name in (name for name in "zyx" if name in table):
        values = table[name]
        if not pd.api.types.is_numeric_dtype(values):
            values = table[name] = pd.to_numeric(values, errors="coerce")
        bad = np.flatnonzero(~np.isfinite(values.to_numpy(float)))
        if bad.size:
            raise InputError(
                f"Point {bad[0] + 1} has no finite number for {name}. Correct or remove that row."
            )
    return table


def _table_of(points: Any) -> pd.DataFrame:
    try:
        array: np.ndarray = np.ma.filled(np.ma.array(points, float, copy=True), np.nan)
    except (TypeError, ValueError):
        raise InputError("Points must be a table, or rows of two or three numbers.") from None
    array = array.reshape(0, 2) if array.shape == (0,) else array
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise InputError(
            f"Points need the shape (n, 2) or (n, 3), not {array.shape}. "
            "To cluster the pixels of a mask, use cluster_marks."
        )
    return pd.DataFrame(array, columns=list("zyx"[-array.shape[1] :]), copy=False)


def _with_standard_names(table: pd.DataFrame) -> pd.DataFrame:
    """Accept any case, and the column names of napari's points and of our own measurements."""
    plain = {name: str(name).strip().lower() for name in table.columns}
    napari_axes = sorted(name for name in plain.values() if re.fullmatch(r"axis-\d", name))
    known = {name: name for name in ("z", "y", "x", "cluster", *_NAMED_AXES.values())}
    if "x" not in plain.values():
        known |= dict(zip(reversed(napari_axes), ("x", "y", "z", "frame"), strict=False))
        known |= {f"centroid_{axis}_px": axis for axis in "zyx"}
    renamed = table.rename(columns={old: known[new] for old, new in plain.items() if new in known})
    if renamed.columns.has_duplicates:
        twice = renamed.columns[renamed.columns.duplicated()][0]
        raise InputError(f"The table has two columns named {twice}. Rename one of them.")
    return renamed


def group_numbers(table: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """For each row, the rank of its combination of values in `columns`."""
    if not columns:
        return np.zeros(len(table), np.int64)
    return table.groupby(columns, dropna=False, observed=True).ngroup().to_numpy(np.int64)


def distinct_rows(keys: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The distinct rows in order, and which of them each row is."""
    groups = group_numbers(keys, list(keys.columns))
    example = np.empty(groups.max(initial=-1) + 1, np.int64)
    example[groups] = np.arange(len(groups))
    return keys.iloc[example].reset_index(drop=True), groups
