"""An outline around each cluster."""

from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
import shapely
from annotated_types import Interval

from napari_micrograph.chunks import Objects, even_slices, run_threads
from napari_micrograph.core import (
    PIXELS,
    Clusters,
    Fit,
    Micrograph,
    Settings,
    Shapes,
    method,
)
from napari_micrograph.core.geometry import outline_column
from napari_micrograph.core.micrograph import relative_spacing
from napari_micrograph.core.tables import calibrated, grid_of
from napari_micrograph.points.members import points_by_cluster, runs_by_cluster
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


@method(title="Outline clusters (hulls)", menu="objects", chunks=Objects(_fit_pixels))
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
        table, members, starts = runs_by_cluster(clustered)
    else:
        axes, pixel_size, unit = grid_of(clustered)
        table, members, starts = points_by_cluster(clustered, axes, bool(pixels))
    convex, aspect = kind == "convex", relative_spacing(pixel_size, "Y")[0]
    rule = HullRule(convex, float(max_edge or 0), holes and not convex, aspect)

    def outline(batch: slice) -> pd.DataFrame:
        bounds = starts[batch.start : batch.stop + 1]
        own = members[bounds[0] : bounds[-1]]
        outlines, max_edges = outline_batch(own, bounds - bounds[0], rule)
        if simplify:
            outlines = shapely.simplify(outlines, simplify)
        sizes = _sizes(outlines, aspect, pixel_size, unit) | {"max_edge": max_edges}
        return pd.DataFrame({"geometry": outline_column(outlines, len(table)), **sizes})

    sizes = pd.concat(run_threads(outline, even_slices(len(table), _BATCH)), ignore_index=True)
    return calibrated(pd.concat([table, sizes], axis=1), axes, pixel_size, unit)


def _sizes(outlines: np.ndarray, aspect: float, pixel_size: dict, unit: str) -> dict[str, Any]:
    true_shapes = (
        outlines if aspect == 1 else shapely.transform(outlines, lambda p: p * (1, aspect))
    )
    area, perimeter = shapely.area(outlines).round(9), shapely.length(true_shapes)
    sizes = {"area": area, "perimeter": perimeter}
    if pixel_size:
        sizes[f"area_{unit}2"] = area * pixel_size["Y"] * pixel_size["X"]
        sizes[f"perimeter_{unit}"] = perimeter * pixel_size["X"]
    return sizes
