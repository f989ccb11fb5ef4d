"""An outline around each cluster."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import shapely
from annotated_types import Interval

from napari_micrograph.chunks import Objects, Tile, even_slices, gather_tiles, run_threads
from napari_micrograph.chunks.runs import find_runs, group_order
from napari_micrograph.core import (
    PIXELS,
    Clusters,
    Fit,
    InputError,
    Micrograph,
    Settings,
    Shapes,
    method,
)
from napari_micrograph.core.micrograph import relative_spacing
from napari_micrograph.core.tables import axis_column, calibrated, distinct_rows, grid_of
from napari_micrograph.points.outline_batch import HullRule, outline_batch

_BATCH = 1000


def _fit_pixels(clustered: Any, settings: Settings) -> Fit:
    if settings.pixels is not None or isinstance(clustered, Micrograph):
        return Fit({})
    yx = clustered[["y", "x"]].to_numpy(float)
    if not len(yx) or (yx != np.rint(yx)).any() or np.abs(yx).max() >= 2**30:
        return Fit({"pixels": False})
    # Whole numbers alone prove nothing, but pixels mostly have a neighbour in their row or column.
    places = np.sort(yx[:, 0].astype(np.int64) * 2**32 + yx[:, 1].astype(np.int64))
    around = places[:: 1 + len(places) // 1000, None] + [1, -1, 2**32, -(2**32)]
    found = places[np.searchsorted(places, around).clip(max=len(places) - 1)] == around
    return Fit({"pixels": bool(found.any(axis=1).mean() > 0.5)})


@method(title="Outline clusters (hulls)", menu="segment", chunks=Objects(_fit_pixels))
def hulls(
    clustered: Clusters,
    /,
    *,
    kind: Literal["concave", "convex"] = "concave",
    max_edge: Annotated[float, Interval(gt=0), PIXELS] | None = None,
    holes: bool = False,
    simplify: Annotated[float, Interval(ge=0), PIXELS] = 0.0,
    pixels: bool | None = None,
) -> Shapes:
    """Draw a polygon around each cluster, and give its area and perimeter.

    A hull is one piece that holds all of its cluster's points. Clusters in 3D are outlined plane by
    plane. Noise has no hull.

    Parameters
    ----------
    clustered
        Labels, or a table of points with a ``cluster`` column.
    kind
        A convex hull is a rubber band around the cluster. A concave one follows its bays.
    max_edge
        A concave hull enters the bays and holes that are wider than this. By default it is set per
        cluster, to 5 times the mean distance between nearest pixels, or 8 times that of points.
    holes
        Leave holes open in a concave hull. They are filled by default because edge marks form
        rings.
    simplify
        Drop corners, moving the outline by at most this distance.
    pixels
        Whether the points stand for pixels, so that the hull has the area of the pixels that it
        covers instead of running through their centres. Labels always do; by default, so do points
        with whole coordinates that mostly touch.

    Returns
    -------
    outlines
        A row per hull: ``cluster``, its frame and plane, ``geometry`` (shapely, in x and y),
        ``area`` and ``perimeter`` in pixels and, if calibrated, in physical units, and the
        ``max_edge`` used. Fewer than three points, or points in a line, give a point or a line.

    References
    ----------
    S. Bosse, Image Feature Extraction and Marking (AFEML lecture, module C).

    Examples
    --------
    >>> labels = np.zeros((20, 20), int)
    >>> labels[5:15, 5:15] = 1
    >>> mg.hulls(labels)[["cluster", "area", "perimeter"]]
       cluster   area  perimeter
    0        1  100.0       40.0
    """
    if isinstance(clustered, Micrograph):
        axes, pixel_size, unit = clustered.axes, dict(clustered.pixel_size), clustered.unit
        table, members, groups = _runs_by_cluster(clustered)
    else:
        axes, pixel_size, unit = grid_of(clustered)
        table, members, groups = _points_by_cluster(clustered, axes, bool(pixels))
    convex, aspect = kind == "convex", relative_spacing(pixel_size, "Y")[0]
    rule = HullRule(convex, float(max_edge or 0), holes and not convex, aspect)
    order, starts = group_order(groups, len(table))

    def outline(batch: slice) -> pd.DataFrame:
        bounds = starts[batch.start : batch.stop + 1]
        own = members.take(order[bounds[0] : bounds[-1]], axis=0)
        outlines, max_edges = outline_batch(own, bounds - bounds[0], rule)
        if simplify:
            outlines = shapely.simplify(outlines, simplify)
        return _sizes(outlines, aspect, pixel_size, unit).assign(max_edge=max_edges)

    sizes = pd.concat(run_threads(outline, even_slices(len(table), _BATCH)), ignore_index=True)
    return calibrated(pd.concat([table, sizes], axis=1), axes, pixel_size, unit)


def _sizes(outlines: np.ndarray, aspect: float, pixel_size: dict, unit: str) -> pd.DataFrame:
    true_shapes = (
        outlines if aspect == 1 else shapely.transform(outlines, lambda p: p * (1, aspect))
    )
    area, perimeter = shapely.area(outlines).round(9), shapely.length(true_shapes)
    sizes = {"geometry": outlines, "area": area, "perimeter": perimeter}
    if pixel_size:
        sizes[f"area_{unit}2"] = area * pixel_size["Y"] * pixel_size["X"]
        sizes[f"perimeter_{unit}"] = perimeter * pixel_size["X"]
    return pd.DataFrame(sizes)


def _runs_by_cluster(labels: Micrograph) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """A row per hull, the runs of all labels, and the row that each run belongs to."""
    planes = [axis for axis in labels.axes if axis not in "YX"]

    def collect(tile: Tile, block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        runs = find_runs(block * (block > 0) if block.dtype.kind == "i" else block)
        local, ids = pd.factorize(runs.value)
        keys = np.broadcast_arrays(ids.astype(np.int64), *(tile.frame[axis] for axis in planes))
        members = np.column_stack(runs[:3]) + np.array([*tile.origin, tile.origin[1]], np.int32)
        return np.column_stack(keys), members, local.astype(np.int32)

    keys, members, local = zip(*gather_tiles(collect, labels), strict=True)
    pieces = pd.DataFrame(np.concatenate(keys), columns=["cluster", *map(axis_column, planes)])
    table, rows = distinct_rows(pieces)
    rows_by_tile = np.split(rows.astype(np.int32), np.cumsum([len(k) for k in keys])[:-1])
    groups = [own[numbers] for own, numbers in zip(rows_by_tile, local, strict=True)]
    return table, np.concatenate(members), np.concatenate(groups)


def _points_by_cluster(
    points: pd.DataFrame, axes: str, pixels: bool
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """A row per hull, the points or their pixels as runs, and the row that each belongs to."""
    if "cluster" not in points or not pd.api.types.is_numeric_dtype(points["cluster"]):
        raise InputError(
            "The points have no 'cluster' column of numbers. Run dbscan on them first."
        )
    if "thinned_from" in points.attrs:
        raise InputError("These points are only a sample of the marks. Outline the labels instead.")
    planes = [axis_column(axis) for axis in axes if axis not in "YX"]
    clustered = points["cluster"].to_numpy() >= 0
    keys = points[["cluster", *planes]][clustered]
    table, groups = distinct_rows(
        keys.assign(z=keys["z"].round().astype(int)) if "z" in keys else keys
    )
    members = np.column_stack([points[name].to_numpy(float)[clustered] for name in "yx"])
    if pixels:
        members = np.rint(members).astype(np.int32).take([0, 1, 1], axis=1)
        members[:, 2] += 1
    return table, members, groups
