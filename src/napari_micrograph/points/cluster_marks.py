"""DBSCAN on the marked pixels of a mask."""

from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Objects, Tile, gather_tiles, map_tiles, two_passes
from napari_micrograph.chunks.components import Components
from napari_micrograph.core import (
    PIXELS,
    Fit,
    Micrograph,
    Points,
    Settings,
    WholeLabels,
    WholeMask,
    method,
)
from napari_micrograph.points.k_distance import default_min_points, k_distance_knee
from napari_micrograph.points.marked_points import marked_points
from napari_micrograph.points.pixel_neighbours import Ball

# By the number of dimensions: marks farther apart than this play no part in estimating eps.
_SEARCH_RADIUS = {2: 32, 3: 12}
_MOST_POINTS_SHOWN = 100_000


class MarkClusters(NamedTuple):
    clusters: WholeLabels
    roles: WholeLabels


class _Shown(NamedTuple):
    clusters: WholeLabels
    points: Points


def _show(result: MarkClusters) -> _Shown:
    return _Shown(result.clusters, marked_points(*result, most=_MOST_POINTS_SHOWN))


def _fit_eps(mask: Micrograph, settings: Settings) -> Fit:
    dimensions = len(mask.spatial_axes)
    min_points = settings.min_points or default_min_points(dimensions)
    values: dict[str, float] = {} if settings.min_points else {"min_points": min_points}
    if settings.eps is not None:
        return Fit(values)
    ball = Ball(mask, _SEARCH_RADIUS[dimensions])

    def tally(tile: Tile, block: np.ndarray) -> np.ndarray:
        steps = ball.steps_to_find(_marks(block, settings.per_class), min_points)[tile.inner]
        return np.bincount(steps[steps > 0] - 1, minlength=len(ball.distances))

    counts = np.sum(gather_tiles(tally, mask, halo=ball.reach), axis=0)
    # Never less than a diagonal, or touching pixels would fall apart.
    diagonal = float(np.linalg.norm(mask.spacing(mask.spatial_axes)))
    curve = k_distance_knee(ball.distances, counts, min_points, least=diagonal)
    return Fit(values | {"eps": curve.eps}, curve)


@method(
    title="Cluster marks (DBSCAN)",
    menu="objects",
    essential=("eps", "min_points"),
    chunks=Objects(_fit_eps),
    show=_show,
)
def cluster_marks(
    mask: WholeMask,
    /,
    *,
    eps: Annotated[float, Interval(ge=1), PIXELS] | None = None,
    min_points: Annotated[int, Interval(ge=1)] | None = None,
    per_class: bool = False,
) -> MarkClusters:
    """Group marked pixels that lie densely together, and drop stray ones as noise.

    This gives exactly what `dbscan` gives for the pixels' positions, on masks of any size. Clusters
    reach through depth, but not through time or channels.

    Parameters
    ----------
    mask
        Any value but 0 marks a pixel.
    eps
        The greatest distance between neighbours. It is estimated from the knee of the k-distance
        graph.
    min_points
        The least number of marks around a core pixel, itself included: by default 5 in 2D and 7
        in 3D.
    per_class
        Cluster each value of the mask on its own.

    Returns
    -------
    clusters
        Labels 1 … n, and 0 for noise and unmarked pixels.
    roles
        0 for unmarked pixels, 1 for noise, 2 for border and 3 for core pixels.

    References
    ----------
    S. Bosse, Image Feature Extraction and Marking (AFEML lecture, module C).

    Examples
    --------
    >>> mg.cluster_marks(np.array([[1, 1, 0, 1, 0, 0, 1]]), eps=2, min_points=2).clusters
    array([[1, 1, 0, 1, 0, 0, 0]], dtype=int32)
    """
    assert eps is not None and min_points is not None
    ball = Ball(mask, eps)
    # A pixel's cluster depends on the core pixels within eps, and those on the marks within eps.
    parts = Components(ball.offsets, halo=tuple(2 * reach for reach in ball.reach))

    def cores(marks: np.ndarray) -> np.ndarray:
        return marks * (ball.steps_to_find(marks, min_points) > 0)

    def summarise(tile: Tile, block: np.ndarray) -> object:
        return parts.summarise(tile, cores(_marks(block, per_class)))

    def clusters(tile: Tile, block: np.ndarray, ids: dict) -> np.ndarray:
        marks = _marks(block, per_class)
        return ball.spread(parts.paint(tile, cores(marks), ids), marks)[tile.inner]

    def roles(tile: Tile, block: np.ndarray, labels: np.ndarray) -> np.ndarray:
        marks = _marks(block, per_class)
        return (np.uint8(0) + (marks != 0) + (labels != 0) + (cores(marks) != 0))[tile.inner]

    labels = two_passes(summarise, parts.join, clusters, mask, halo=parts.halo, dtype=np.int32)
    return MarkClusters(labels, map_tiles(roles, mask, labels, halo=ball.reach, dtype=np.uint8))


def _marks(block: np.ndarray, per_class: bool) -> np.ndarray:
    return block if per_class else block != 0
