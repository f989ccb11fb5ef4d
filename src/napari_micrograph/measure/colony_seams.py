"""Joining the pieces into which tiles cut a colony of lamellae."""

import numpy as np
import pandas as pd

from napari_micrograph.core.tables import axis_column
from napari_micrograph.core.union_find import number_sets, union
from napari_micrograph.measure.colony_pieces import Pieces, degrees
from napari_micrograph.texture.colonies import weighted_median

_MEANS = ["heading", "bright_share", "centroid_y_px", "centroid_x_px"]


def join_pieces(tiles: list[Pieces]) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """A row per colony, and for each tile a look-up table from its labels to the colonies'."""
    starts = np.cumsum([0, *(len(own.table) for own in tiles)])
    parent, waiting = np.arange(starts[-1]), {}
    for own, start in zip(tiles, starts, strict=False):
        rows = _by_label(own, start + np.arange(len(own.table)), -1)
        for (axis, place), band in own.seams.items():
            seam = (own.tile.frame_number, axis, place, own.tile.core[1 - axis].start)
            if seam not in waiting:
                waiting[seam] = band, rows
                continue
            earlier, earlier_rows = waiting.pop(seam)
            for a, b in _same_colonies(earlier.block(), band.block()):
                union(parent, earlier_rows[a], rows[b])
    colony = number_sets(parent)[0].astype(np.int32) + 1
    parts = np.split(colony, starts[1:-1])
    ids = [_by_label(own, part, 0) for own, part in zip(tiles, parts, strict=True)]
    pieces = pd.concat([own.table for own in tiles], ignore_index=True).assign(label=colony)
    frames = {
        axis_column(axis): np.repeat([own.tile.frame[axis] for own in tiles], np.diff(starts))
        for axis in tiles[0].tile.frame
    }
    return _merged(pieces.assign(**frames)), ids


def _by_label(pieces: Pieces, values: np.ndarray, missing: int) -> np.ndarray:
    labels = pieces.table["label"].to_numpy()
    table = np.full(labels.max(initial=0) + 1, missing, values.dtype)
    table[labels] = values
    return table


def _same_colonies(before: np.ndarray, after: np.ndarray) -> list[tuple[int, int]]:
    """Labels that meet at a seam, and mostly cover the same pixels in two tiles' views of it."""
    middle = len(before) // 2
    meeting = np.unique(np.column_stack([before[middle - 1], after[middle]]), axis=0)
    areas = [np.bincount(band.ravel()) for band in (before, after)]
    return [
        (a, b)
        for a, b in meeting[meeting.all(axis=1)]
        if 2 * np.count_nonzero(after[before == a] == b) > min(areas[0][a], areas[1][b])
    ]


def _merged(pieces: pd.DataFrame) -> pd.DataFrame:
    table = pieces.drop_duplicates("label").set_index("label")
    for label, own in pieces[pieces.duplicated("label", keep=False)].groupby("label"):
        table.loc[label, "spacing_px"] = median_spacing(own)
        table.loc[label, "area_px"] = own["area_px"].sum()
        for name in _MEANS:
            table.loc[label, name] = np.average(own[name], weights=own["area_px"])
    table["heading"] = degrees(table["heading"].to_numpy())
    return table.rename(columns={"heading": "direction_deg"}).reset_index().astype({"label": int})


def median_spacing(colonies: pd.DataFrame) -> float:
    """The spacing that half of the colonies' area exceeds."""
    return weighted_median(colonies["spacing_px"].to_numpy(), colonies["area_px"].to_numpy())
