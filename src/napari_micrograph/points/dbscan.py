"""DBSCAN on points."""

from typing import Annotated

import numpy as np
import pandas as pd
from annotated_types import Interval

from napari_micrograph.chunks import Objects
from napari_micrograph.core import PIXELS, Fit, InputError, Points, Settings, method
from napari_micrograph.core.micrograph import relative_spacing
from napari_micrograph.core.roles import column_named
from napari_micrograph.core.tables import axis_column, grid_of, group_numbers
from napari_micrograph.points.grid_dbscan import grid_dbscan
from napari_micrograph.points.k_distance import ROLES, default_min_points, k_distance_knee

_SAMPLE = 20_000
_MOST_NEIGHBOURS = 2_000_000  # of all sampled points together


def _fit_eps(table: pd.DataFrame, settings: Settings) -> Fit:
    dimensions = 2 + ("z" in table)
    min_points = settings.min_points or default_min_points(dimensions)
    values: dict[str, float] = {} if settings.min_points else {"min_points": min_points}
    if settings.eps is not None:
        return Fit(values)
    from scipy.spatial import KDTree  # slow to import

    points = _positions(table)
    groups = _groups(table, settings.per_class, settings.class_column)
    # A further coordinate puts the groups farther apart than any two points of one group.
    span = 1 + float(np.ptp(points, axis=0).sum()) if len(points) else 1
    points = np.column_stack([points, 2 * span * groups]) if groups.any() else points
    # Chosen by position, so that the order of the rows plays no part.
    sample = points[np.argsort(points @ np.pi ** -np.arange(points.shape[1]))]
    count = np.clip(_MOST_NEIGHBOURS // min_points, 10, _SAMPLE)
    sample, distances = sample[:: 1 + len(points) // count], np.empty(0)
    if min_points <= len(points):
        tree = KDTree(points, balanced_tree=False)
        distances = tree.query(sample, [min_points], distance_upper_bound=span)[0].ravel()
    curve = k_distance_knee(distances, np.ones(len(distances)), min_points, least=0)
    return Fit(values | {"eps": curve.eps}, curve)


@method(
    title="Cluster points (DBSCAN)",
    menu="objects",
    essential=("eps", "min_points"),
    chunks=Objects(_fit_eps),
)
def dbscan(
    points: Points,
    /,
    *,
    eps: Annotated[float, Interval(gt=0), PIXELS] | None = None,
    min_points: Annotated[int, Interval(ge=1)] | None = None,
    per_class: bool = False,
    class_column: str = "class",
) -> Points:
    """Group points that lie densely together, and set the rest aside as noise.

    A core point has at least `min_points` points within `eps`, itself included. A border point has
    a core point within `eps`; we give it to the nearest one, so the order of the rows does not
    matter. The result is exact. Distances respect the pixel size, and frames are kept apart.

    Parameters
    ----------
    points
        An array of (y, x) or (z, y, x) rows, or a table with those columns.
    eps
        The greatest distance between neighbours. It is estimated from the knee of the k-distance
        graph.
    min_points
        The least number of points around a core point: by default 5 in 2D and 7 in 3D.
    per_class
        Cluster each class of points on its own.
    class_column
        The column or feature that holds the classes.

    Returns
    -------
    clustered
        The input's rows and columns, with ``cluster`` (from 0; −1 is noise) and ``role`` (core,
        border or noise). ``table.groupby("cluster").indices`` lists each cluster's rows.

    References
    ----------
    S. Bosse, Image Feature Extraction and Marking (AFEML lecture, module C).

    Examples
    --------
    >>> mg.dbscan([[0, 0], [0, 1], [0, 2], [9, 9]], eps=1, min_points=3)
         y    x  cluster    role
    0  0.0  0.0        0  border
    1  0.0  1.0        0    core
    2  0.0  2.0        0  border
    3  9.0  9.0       -1   noise
    """
    assert eps is not None and min_points is not None
    groups = _groups(points, per_class, class_column)
    clusters, roles = grid_dbscan(_positions(points), groups, eps, min_points)
    return points.assign(cluster=clusters, role=pd.Categorical.from_codes(roles, ROLES))


def _positions(table: pd.DataFrame) -> np.ndarray:
    axes = "ZYX" if "z" in table else "YX"
    spacing = relative_spacing(grid_of(table)[1], axes)
    positions = np.empty((len(table), len(axes)))
    for i, (axis, step) in enumerate(zip(axes, spacing, strict=True)):
        np.multiply(table[axis_column(axis)].to_numpy(float), step, out=positions[:, i])
    return positions


def _groups(table: pd.DataFrame, per_class: bool, class_column: str) -> np.ndarray:
    columns = [axis_column(axis) for axis in grid_of(table)[0] if axis not in "ZYX"]
    if per_class:
        if (column := column_named(table, class_column)) is None:
            found = ", ".join(map(str, table.columns))
            raise InputError(
                f"The points have no column {class_column!r}. Set class_column to one of: {found}."
            )
        columns.append(column)
    return group_numbers(table, columns)
