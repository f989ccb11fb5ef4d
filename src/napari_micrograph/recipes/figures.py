"""The few figures that sum up one image's results, and their means over the images."""

import re
from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from napari_micrograph.chunks import gather_tiles
from napari_micrograph.core import Micrograph
from napari_micrograph.core.roles import is_table
from napari_micrograph.core.tables import axis_column
from napari_micrograph.measure.fractions import mean_over_fields, phase_fractions

Figures = dict[str, float | None]

AREA_FRACTION, CLASS_FRACTION = "Area fraction", "Fraction of class "
# The lengths whose distribution is shown: what they are called, and what has them.
_SIZES = {
    "equivalent_diameter": ("equivalent diameter", "Objects"),
    "spacing": ("apparent spacing", "Colonies"),
}
_MOST_CLASSES = 32
_AXIS_WORDS = {"Z": "planes", "C": "channels", "R": "positions"}
_WORDS = {"um": "(µm)", "px": "(px)", "iou": "IoU", "f1": "F1"}


class SizeColumn(NamedTuple):
    column: str
    title: str
    counted: str


class Mean(NamedTuple):
    step: str
    name: str
    fields: int
    mean: float
    interval: float  # NaN for a single field
    least: float
    most: float


def about(data: Any) -> str:
    if not isinstance(data, Micrograph):
        return f"{len(data):,} rows" if is_table(data) else ""
    others = [
        f"{n} {_AXIS_WORDS.get(a, 'frames')}"
        for a, n in data.sizes.items()
        if a not in "YX" and n > 1
    ]
    steps = dict.fromkeys(f"{data.pixel_size[a]:.4g}" for a in "XY" if data.pixel_size)
    scale = f"{' × '.join(steps)} {unit_text(data.unit)} per pixel" if steps else "no pixel size"
    facts = [f"{data.sizes['X']} × {data.sizes['Y']} pixels", *others, scale]
    return ", ".join(facts + ["within a region"] * (data.region is not None))


def unit_text(unit: str) -> str:
    return "µm" if unit == "um" else unit


def label_figures(labels: Micrograph, image: Micrograph | None, are_objects: bool) -> Figures:
    """The share of the analysed pixels that the labels cover and, of classes, that each does."""
    same_grid = image is not None and labels.sizes.items() <= image.sizes.items()
    if image is None or not same_grid or image.sizes.keys() - labels.sizes.keys() - {"C"}:
        image = labels  # which tells the region from the background just as well
    has_gaps = image.dtype.kind == "f" or image.region is not None or labels.region is not None
    if are_objects and not has_gaps:
        covered = sum(gather_tiles(lambda tile, block: np.count_nonzero(block), labels))
        return {AREA_FRACTION: float(covered / prod(labels.shape))}
    shares = _shares(phase_fractions(labels, image if has_gaps else None, zero="phase"))
    figures: Figures = {AREA_FRACTION: float(shares[shares.index != 0].sum())}
    if are_objects or len(shares) > _MOST_CLASSES:
        return figures
    return figures | _by_class(shares)


def table_figures(table: pd.DataFrame) -> Figures:
    """Of objects their number and size, of phases their shares, else each column's mean."""
    if size := size_column(table.columns):
        if size.counted == "Colonies":  # their typical spacing is a median by area, not by number
            return {size.counted: len(table)}
        median = _finite(table[size.column].median())
        return {size.counted: len(table), f"Median {size.title}": median}
    if {"label", "fraction", "area_px"} <= set(table):
        return _by_class(_shares(table))
    if {"label", "mean"} <= set(table):
        return _by_class(table.set_index("label")["mean"])
    if "label" in table:
        return {"Rows": len(table)}
    means = table.drop(columns=list(map(axis_column, "TRCZ")), errors="ignore").mean(
        numeric_only=True
    )
    return {str(n): _finite(v) for n, v in means.items() if not n.startswith("found_as")}


def size_column(columns: Sequence[str]) -> SizeColumn | None:
    """The length that describes a table's rows, in a physical unit if it has one."""
    for stem, (title, counted) in _SIZES.items():
        if f"{stem}_px" in columns:
            units = [c.removeprefix(f"{stem}_") for c in columns if c.startswith(f"{stem}_")]
            unit = next((unit for unit in units if unit != "px"), "px")
            return SizeColumn(f"{stem}_{unit}", f"{title} ({unit_text(unit)})", counted)
    return None


def tables_of_figures(images: Sequence[dict[str, Figures]]) -> dict[str, pd.DataFrame]:
    """For each step, a row per image and a column per figure."""
    tables = {}
    for step in dict.fromkeys(step for figures in images for step in figures):
        table = pd.DataFrame([figures.get(step, {}) for figures in images], dtype=float)
        classes = sorted((c for c in table if c.startswith(CLASS_FRACTION)), key=class_number)
        if AREA_FRACTION in table:
            # Classes only if every image has classes, and they are more than a mask.
            are_phases = len(set(map(class_number, classes)) - {0}) > 1
            are_phases = are_phases and table[classes].notna().any(axis=1).all()
            table = table[classes if are_phases else [AREA_FRACTION]]
        if classes and AREA_FRACTION not in table:
            measured = table.notna().any(axis=1)
            table = table[classes].fillna(0).where(measured, axis=0)  # a class may be absent
        tables[step] = table.dropna(how="all", axis=1)
    shares = [v for t in tables.values() for n, v in t.items() if str(n).endswith("_fraction")]
    return {step: table for step, table in tables.items() if not _repeats(table, shares)}


def _repeats(table: pd.DataFrame, shares: list[pd.Series]) -> bool:
    """Whether it is an area fraction that a measurement also gives, under a better name."""
    return AREA_FRACTION in table and any(np.allclose(table[AREA_FRACTION], s) for s in shares)


def means_over_images(tables: dict[str, pd.DataFrame]) -> list[Mean]:
    means = []
    for step, table in tables.items():
        for name, values in table.items():
            fields, mean, interval, _ = mean_over_fields(table[[name]], str(name)).iloc[0]
            means.append(
                Mean(step, str(name), int(fields), mean, interval, values.min(), values.max())
            )
    return means


def class_number(name: str) -> int:
    return int(name.removeprefix(CLASS_FRACTION))


def formatted(name: str, value: float | None, digits: int = 4) -> str:
    if value is None or np.isnan(value):
        return "–"
    if re.search("fraction|rate$|_in_pearlite|resolved", name.lower()):
        return f"{value:.2%}"
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def _shares(fractions: pd.DataFrame) -> pd.Series:
    areas = fractions.groupby("label")["area_px"].sum()
    return areas / areas.sum()


def _by_class(shares: pd.Series) -> Figures:
    if len(shares) > _MOST_CLASSES:  # objects, of which a report cannot list each
        return {"Labels": len(shares)}
    return {f"{CLASS_FRACTION}{label}": float(share) for label, share in shares.items()}


def in_words(column: str) -> str:
    text = " ".join(_WORDS.get(word, word) for word in column.split("_"))
    return text[0].upper() + text[1:]


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
