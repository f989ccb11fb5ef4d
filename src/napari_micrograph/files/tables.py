"""Tables as CSV."""

import csv
import json
import re
from pathlib import Path
from typing import TextIO

import pandas as pd

from napari_micrograph.chunks import even_slices
from napari_micrograph.core import InputError, current_job
from napari_micrograph.core.tables import as_points
from napari_micrograph.files.atomic import written_whole
from napari_micrograph.files.image_file import NOTES_VERSION, checked_notes, reading

__all__ = ["open_points", "save_table"]

_BATCH, _MOST_LINES_ABOVE = 20_000, 50
_NOTES = "micrograph"
_COORDINATE_NAMES = ({"x", "y"}, {"axis-0", "axis-1"}, {"centroid_x_px", "centroid_y_px"})
_SUMMARY = r"((grand )?totals?|sum|mean|average|max):?"
_GROUPED = r"-?[1-9]\d{0,2},\d{3}"


def save_table(table: pd.DataFrame, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a table as CSV, without its ``geometry``.

    The file is UTF-8 with the mark that Excel needs. Text that a spreadsheet would take for a
    formula gets a leading apostrophe. Points keep their calibration in a last column.
    """
    if table.attrs and {"y", "x"} <= set(table.columns):
        notes = json.dumps({"version": NOTES_VERSION, **table.attrs})
        table = table.reset_index(drop=True)
        table = table.assign(**{_NOTES: pd.Series(notes, table.index[:1], str)})
    cells = as_cells(table)
    with (
        written_whole(path, overwrite=overwrite) as scratch,
        scratch.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        for rows in even_slices(len(cells), _BATCH):
            current_job().report(rows.start / max(len(cells), 1))
            cells.iloc[rows].apply(_formatted).to_csv(file, index=False, header=not rows.start)


def _formatted(column: pd.Series) -> pd.Series:
    """Floats as text. One call for a column is several times as fast as pandas' `float_format`."""
    if column.dtype.kind != "f":
        return column
    numbers = column.to_numpy(float, na_value=float("nan")).tolist()
    text = "%.10g\n" * len(numbers) % tuple(numbers)
    return pd.Series(text.replace("nan", "").splitlines(), column.index, object)


def as_cells(table: pd.DataFrame) -> pd.DataFrame:
    cells = table.drop(columns="geometry", errors="ignore").rename(columns=_inert)
    texts = cells.select_dtypes(exclude=["number", "bool"])
    return cells.assign(**{str(name): texts[name].astype("category").map(_inert) for name in texts})


def _inert(value: object) -> object:
    return (
        f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value) else value
    )


def open_points(path: str | Path) -> pd.DataFrame:
    """Read points from a UTF-8 table with a header that names ``x``, ``y`` and perhaps ``z``.

    Commas, semicolons or tabs separate the columns; with the last two, decimals may follow a comma.
    Coordinates are in pixels. Other columns are kept, and napari's own points files work too.
    """
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            separator = _find_header(file, path)
            table = pd.read_csv(
                file,
                sep=separator,
                dtype=str,
                header=None,  # with a header, pandas would take a surplus column for the index
                skipinitialspace=True,
                keep_default_na=False,
            )
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except pd.errors.ParserError as error:
        raise InputError(f"{path} has a row that does not fit its header: {error}") from None
    table = table.map(str.strip).replace("", None)
    table = table.dropna(how="all").dropna(how="all", axis=1)
    table = (
        table.iloc[1:].set_axis(table.iloc[0].fillna("").tolist(), axis=1).reset_index(drop=True)
    )
    if summary := [
        c for c in table.tail(1).to_numpy().flat if re.fullmatch(_SUMMARY, str(c).lower())
    ]:
        raise InputError(f"The last row of {path}, {summary[0]!r}, is no point. Remove such rows.")
    with reading(Path(path)):
        notes = json.loads(next(iter(table.pop(_NOTES).dropna()), "{}")) if _NOTES in table else {}
    table = table.apply(_as_numbers, args=(separator, path)) if len(table) else table
    table.attrs = {k: v for k, v in checked_notes(notes, Path(path)).items() if k != "version"}
    return as_points(table)


def _find_header(file: TextIO, path: str | Path) -> str:
    """Move to the first line that names the coordinates, and give its separator."""
    for _ in range(_MOST_LINES_ABOVE):
        start, line = file.tell(), file.readline()
        for separator in ",;\t":
            names = {
                name.strip().lower()
                for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            }
            if any(pair <= names for pair in _COORDINATE_NAMES):
                file.seek(start)
                return separator
    raise InputError(f"{path} has no header that names the columns x and y. Add one.")


def _as_numbers(column: pd.Series, separator: str, path: str | Path) -> pd.Series:
    """The column as numbers; as text unless it is a coordinate or all of it is numbers."""
    cells = column.fillna("").astype(str)
    numbers = pd.to_numeric(cells.str.replace(",", ".").str.replace("−", "-"), errors="coerce")
    if not re.fullmatch(r"[xyz]|axis-\d|centroid_._px", str(column.name).lower()):
        return numbers if numbers.count() == column.count() else column
    commas, points = (cells[cells.str.contains(mark, regex=False)] for mark in ",.")
    if len(commas) and (len(points) or (separator != ";" and commas.str.fullmatch(_GROUPED).all())):
        raise InputError(
            f"In {path}, the comma in {column.name}={commas.iloc[0]!r} may mark thousands or "
            "decimals. Save the numbers without thousands separators."
        )
    return numbers
