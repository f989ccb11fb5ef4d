"""The points or pixels of each cluster in each plane, gathered side by side."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.chunks.runs import find_runs, group_order
from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.core.kernel import kernel
from napari_micrograph.core.tables import axis_column, distinct_rows


class Members(NamedTuple):
    clusters: pd.DataFrame  # a row per cluster and plane
    members: np.ndarray  # points (y, x) or runs of pixels (y, start, stop), sorted by that row
    starts: np.ndarray


def runs_by_cluster(labels: Micrograph) -> Members:
    planes = [axis for axis in labels.axes if axis not in "YX"]

    def collect(tile: Tile, block: np.ndarray) -> tuple[np.ndarray, np.ndarray, tuple]:
        runs = find_runs(block * (block > 0) if block.dtype.kind == "i" else block)
        numbers, ids = pd.factorize(runs.value)
        order, starts = group_order(numbers, len(ids))
        keys = np.broadcast_arrays(ids.astype(np.int64), *(tile.frame[axis] for axis in planes))
        # Within a tile, small numbers do; there can be many millions of runs.
        small = np.uint16 if max(block.shape) < 2**16 else np.int32
        own = np.column_stack(runs[:3]).take(order, axis=0).astype(small)
        return np.column_stack(keys), np.diff(starts), (own, np.array(tile.origin))

    keys, counts, tiles = map(list, zip(*gather_tiles(collect, labels), strict=True))
    columns = ["cluster", *map(axis_column, planes)]
    clusters, rows = distinct_rows(pd.DataFrame(np.concatenate(keys), columns=columns))
    starts = np.zeros(len(clusters) + 1, np.int64)
    np.cumsum(np.bincount(rows, np.concatenate(counts), len(clusters)).astype(int), out=starts[1:])
    members, next_free = np.empty((starts[-1], 3), np.int32), starts.copy()
    while tiles:  # each is let go once it is copied
        own_counts = counts.pop()
        rows, own_rows = np.split(rows, [len(rows) - len(own_counts)])
        _scatter(*tiles.pop(), own_counts, own_rows, next_free, members)
    return Members(clusters, members, starts)


@kernel
def _scatter(
    runs: np.ndarray,
    origin: np.ndarray,
    counts: np.ndarray,
    rows: np.ndarray,
    next_free: np.ndarray,
    members: np.ndarray,
) -> None:
    run = 0
    for piece, row in enumerate(rows):
        for _ in range(counts[piece]):
            for k in range(3):
                members[next_free[row], k] = runs[run, k] + origin[min(k, 1)]
            next_free[row] += 1
            run += 1


def points_by_cluster(points: pd.DataFrame, axes: str, pixels: bool) -> Members:
    """With `pixels`, each point becomes a run of one pixel."""
    if "cluster" not in points or not pd.api.types.is_numeric_dtype(points["cluster"]):
        raise InputError(
            "The points have no 'cluster' column of numbers. Run dbscan on them first."
        )
    if "thinned_from" in points.attrs:
        raise InputError("These points are only a sample of the marks. Outline the labels instead.")
    planes = [axis_column(axis) for axis in axes if axis not in "YX"]
    clustered = points["cluster"].to_numpy() >= 0
    keys = points[["cluster", *planes]][clustered]
    clusters, rows = distinct_rows(
        keys.assign(z=keys["z"].round().astype(int)) if "z" in keys else keys
    )
    order, starts = group_order(rows, len(clusters))
    members = np.column_stack([points[name].to_numpy(float)[clustered][order] for name in "yx"])
    if pixels:
        members = np.rint(members).astype(np.int32).take([0, 1, 1], axis=1)
        members[:, 2] += 1
    return Members(clusters, members, starts)
