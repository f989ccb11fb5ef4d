"""Clustered pixels as a table of points."""

from typing import Any

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.core.tables import axis_column, calibrated
from napari_micrograph.points.k_distance import ROLES

__all__ = ["marked_points"]


def marked_points(clusters: Any, roles: Any, *, most: int | None = None) -> pd.DataFrame:
    """The result of `cluster_marks` as a table like that of `dbscan`, a row per marked pixel.

    Parameters
    ----------
    clusters, roles
        The two images from `cluster_marks`. The table's ``cluster`` is the label, or −1 for noise.
    most
        If there are more marks than this, an even share is kept, and ``attrs["thinned_from"]``
        holds their full number.
    """
    clusters, roles = as_micrograph(clusters, colour=False), as_micrograph(roles, colour=False)
    total = sum(gather_tiles(lambda tile, block: np.count_nonzero(block), roles))
    stride = -(-total // most) if most and total else 1

    def rows(tile: Tile, labels: np.ndarray, codes: np.ndarray) -> np.ndarray:
        y, x = np.unravel_index(np.flatnonzero(codes)[::stride], codes.shape)
        where = tile.frame | {"Y": y + tile.origin[0], "X": x + tile.origin[1]}
        columns = [*(where[axis] for axis in roles.axes), labels[y, x], codes[y, x]]
        return np.column_stack(np.broadcast_arrays(*columns))

    *positions, labels, codes = np.concatenate(gather_tiles(rows, clusters, roles)).T
    table = pd.DataFrame(dict(zip(map(axis_column, roles.axes), positions, strict=True)))
    table["cluster"] = np.where(labels > 0, labels, -1)
    table["role"] = pd.Categorical.from_codes(codes - 1, ROLES)
    table = table.sort_values(list(table.columns[: roles.ndim]), ignore_index=True)
    calibrated(table, roles.axes, roles.pixel_size, roles.unit)
    if stride > 1:
        table.attrs["thinned_from"] = total
    return table
