"""How many pixels each label of a result shares with each label of a reference."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.chunks.inputs import inside
from napari_micrograph.core import Micrograph


def overlaps(labels: Micrograph, reference: Micrograph, region: Any) -> pd.DataFrame:
    """A row per ``frame`` and pair of a ``found`` and a ``true`` label, with their ``pixels``."""
    parts = gather_tiles(partial(_tile_overlaps, region), labels, reference)
    return pd.concat(parts).groupby(["frame", "found", "true"], as_index=False).sum()


def _tile_overlaps(region: Any, tile: Tile, found: np.ndarray, true: np.ndarray) -> pd.DataFrame:
    if region is not None:
        counted = inside(region, tile)
        found, true = found[counted], true[counted]
    return array_overlaps(found, true, frame_key(tile))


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
