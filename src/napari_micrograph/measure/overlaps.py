"""How many pixels each label of a result shares with each label of a reference."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.core import Micrograph

_MOST_CLASSES, _MOST_SOLID_CLASSES = 64, 12


def overlaps(labels: Micrograph, reference: Micrograph, region: Any) -> pd.DataFrame:
    """A row per ``frame`` and pair of a ``found`` and a ``true`` label, with their ``pixels``."""
    parts = gather_tiles(partial(_tile_overlaps, region), labels, reference)
    return pd.concat(parts).groupby(["frame", "found", "true"], as_index=False).sum()


def _tile_overlaps(region: Any, tile: Tile, found: np.ndarray, true: np.ndarray) -> pd.DataFrame:
    if region is not None:
        counted = inside(region, tile)
        found, true = found[counted], true[counted]
    return array_overlaps(found, true, frame_key(tile))


def inside(region: Any, tile: Tile) -> np.ndarray:
    """Which of the tile's pixels lie in the region. Without one, all do."""
    if region is None:
        return np.ones((), bool)
    from napari_micrograph.chunks.polygons import paint_polygons  # shapely is slow to import

    return paint_polygons(np.array([region]), np.ones(1, bool), tile)


def array_overlaps(found: np.ndarray, true: np.ndarray, frame: int = 0) -> pd.DataFrame:
    runs = dict(zip(("found", "true", "pixels"), shared_runs(found, true), strict=True))
    return pd.DataFrame(runs).groupby(["found", "true"], as_index=False).sum().assign(frame=frame)


def shared_runs(found: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both labels and the length of each stretch in which neither changes."""
    found, true = found.ravel(), true.ravel()
    changes = np.ones(found.size, bool)
    changes[1:] = (found[1:] != found[:-1]) | (true[1:] != true[:-1])
    starts = np.flatnonzero(changes)
    lengths = np.diff(starts, append=found.size)
    return found[starts].astype(np.int64), true[starts].astype(np.int64), lengths


def frame_key(tile: Tile) -> int:
    """Tells frames apart, but not the planes of a volume."""
    return hash(tuple(int(index) for axis, index in tile.frame.items() if axis != "Z"))


def matched_objects(pairs: pd.DataFrame) -> pd.DataFrame:
    """The pairs of objects whose IoU is above 0.5. No object can be in two of them."""
    areas = sum(pairs.groupby(["frame", s])["pixels"].transform("sum") for s in ("found", "true"))
    return pairs[(3 * pairs["pixels"] > areas) & (pairs["found"] != 0) & (pairs["true"] != 0)]


def object_scores(pairs: pd.DataFrame) -> dict[str, float]:
    found, true = (
        len(pairs.loc[pairs[side] != 0, ["frame", side]].drop_duplicates())
        for side in ("found", "true")
    )
    matched = len(matched_objects(pairs))
    return {
        "object_f1": 2 * matched / (found + true) if found + true else 1.0,
        "objects_matched": matched,
        "objects_missed": true - matched,
        "objects_extra": found - matched,
    }


def are_object_ids(labels: Micrograph, values: set[int]) -> bool:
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
