"""Telling from two label images whether their numbers stand for objects or for classes."""

from typing import Any

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.core import Micrograph, Settings
from napari_micrograph.measure import class_scores as classes
from napari_micrograph.measure.overlaps import overlaps

_MOST_CLASSES, _MOST_SOLID_CLASSES = 64, 12


def estimate_meaning(
    labels: Micrograph, reference: Micrograph, settings: Settings
) -> dict[str, Any]:
    """The settings of `score_labels` that were left at ``None``."""
    if None not in dict(settings).values():
        return {}
    pairs = overlaps(labels, reference, reference.region)
    found, true = (set(pairs[side].unique().tolist()) for side in ("found", "true"))
    are_objects = settings.kind == "objects" or (
        settings.kind is None
        and (
            _are_object_ids(reference, true) or (len(true) <= 2 and _are_object_ids(labels, found))
        )
    )
    is_partial = not are_objects and 0 in true and found <= true - {0} and len(true) > 2
    zero = settings.zero or ("unlabelled" if is_partial else "background")
    pairs = pairs[pairs["true"] != 0] if zero == "unlabelled" else pairs
    renumber = False
    if not are_objects and len(pairs):
        classes.check_class_count(pairs)
        differ = len(found | true) > 2  # as 1 and 255 do
        renumber = differ if are_masks(pairs) else classes.is_numbered_otherwise(pairs)
    values = {"kind": "objects" if are_objects else "classes", "zero": zero, "renumber": renumber}
    return {name: value for name, value in values.items() if getattr(settings, name) is None}


def are_masks(pairs: pd.DataFrame) -> bool:
    return all(pairs.loc[pairs[side] != 0, side].nunique() <= 1 for side in ("found", "true"))


def _are_object_ids(labels: Micrograph, values: set[int]) -> bool:
    """Whether the labels are solid pieces, unless they are few and adjoin as layers do."""
    if not are_solid(labels, values):
        return False
    if len(values) > _MOST_SOLID_CLASSES:
        return True
    return not values - {0} <= set().union(*gather_tiles(_adjoining, labels, halo=1))


def are_solid(labels: Micrograph, values: set[int]) -> bool:
    """Whether most labels are one piece on a background. A class has many pieces, or holes."""
    count = len(values - {0})
    if count < 2 or (0 not in values and count <= _MOST_SOLID_CLASSES):
        return False
    if count > _MOST_CLASSES:
        return True
    parts = gather_tiles(_euler_numbers, labels, halo=1)
    return bool((pd.concat(parts).groupby(["plane", "label"])["euler"].sum() == 1).mean() > 0.7)


def _adjoining(tile: Tile, block: np.ndarray) -> set[int]:
    """The labels that touch another one."""
    touching: set[int] = set()
    for a, b in ((block[1:], block[:-1]), (block[:, 1:], block[:, :-1])):
        borders = (a != b) & (a != 0) & (b != 0)
        touching.update(np.union1d(a[borders], b[borders]).tolist())
    return touching


def _euler_numbers(tile: Tile, block: np.ndarray) -> pd.DataFrame:
    """Pieces less holes, as convex less concave corners that face the top left. Tiles add up."""
    padded = np.pad(block, ((1, 0), (1, 0)))
    here, left, up, diagonal = (
        part[tile.inner] for part in (block, padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1])
    )
    corners = here[(here != left) & (here != up) & (here != diagonal) & (here != 0)]
    joins = up[(up == left) & (up != diagonal) & (up != 0)]
    signs = np.repeat([1, -1], [len(corners), len(joins)])
    table = pd.DataFrame({"label": np.r_[corners, joins], "euler": signs})
    return table.groupby("label", as_index=False).sum().assign(plane=tile.frame_number)
