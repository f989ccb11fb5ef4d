"""Outlines of many clusters at once, as shapely geometries."""

from typing import NamedTuple

import numpy as np
import shapely

from napari_micrograph.core.kernel import inline_kernel, kernel
from napari_micrograph.points.concave import concave_rings
from napari_micrograph.points.ordering import stable_order
from napari_micrograph.points.pixel_outline import grown_rings, rim_pixels
from napari_micrograph.points.predicates import GRID, convex_ring


class HullRule(NamedTuple):
    convex: bool
    max_edge: float  # 0 to estimate it for each cluster
    holes: bool
    aspect: float  # a pixel's height over its width


def outline_batch(
    members: np.ndarray, starts: np.ndarray, rule: HullRule
) -> tuple[np.ndarray, np.ndarray]:
    """Each cluster's outline and longest allowed edge.

    `members` are sorted by cluster, and are either points (y, x) or pixel runs (y, start, stop).
    """
    trace = _trace_pixels if members.shape[1] == 3 else _trace_points
    xy, ring_starts, first_rings, max_edges = trace(members, starts, rule)
    outlines = shapely.from_ragged_array(
        shapely.GeometryType.POLYGON, xy, (ring_starts, first_rings)
    )
    if trace is _trace_pixels and not rule.convex:
        crossed = ~shapely.is_valid(outlines)  # two sides of a narrow notch can grow together
        outlines[crossed] = shapely.make_valid(
            outlines[crossed], method="structure", keep_collapsed=False
        )
    for flat in np.flatnonzero(np.diff(first_rings) == 0):
        points = shapely.multipoints(members[starts[flat] : starts[flat + 1], ::-1])
        outlines[flat] = shapely.convex_hull(points)  # a point or a line
    return outlines, max_edges


@kernel
def _trace_points(points: np.ndarray, starts: np.ndarray, rule: HullRule) -> tuple[np.ndarray, ...]:
    rings, ends, max_edges = [], [], np.full(len(starts) - 1, np.nan)
    for cluster in range(len(max_edges)):
        own = points[starts[cluster] : starts[cluster + 1]]
        snapped, rows, scale = _snapped(own)
        if len(convex_ring(snapped)) < 3:
            vertices, ring_ends = np.empty(0, np.int64), np.zeros(1, np.int64)
        else:
            vertices, ring_ends, longest = _rings(snapped, rule, scale, False)
            max_edges[cluster] = longest
        rings.append(own[rows[vertices]])
        ends.append(ring_ends)
    return *_packed(rings, ends), max_edges


@kernel
def _trace_pixels(runs: np.ndarray, starts: np.ndarray, rule: HullRule) -> tuple[np.ndarray, ...]:
    rings, ends, max_edges = [], [], np.empty(len(starts) - 1)
    for cluster in range(len(max_edges)):
        pixels = rim_pixels(runs[starts[cluster] : starts[cluster + 1]], rule.holes)
        vertices, ring_ends, max_edges[cluster] = _rings(pixels, rule, 1.0, True)
        grown, grown_ends = grown_rings(pixels[vertices], ring_ends, rule.convex)
        rings.append(grown)
        ends.append(grown_ends)
    return *_packed(rings, ends), max_edges


@inline_kernel
def _rings(
    points: np.ndarray, rule: HullRule, scale: float, pixels: bool
) -> tuple[np.ndarray, np.ndarray, float]:
    if rule.convex or len(points) == 1:
        ring = convex_ring(points)
        return ring, np.array([0, len(ring)]), np.nan
    longest = rule.max_edge * scale
    vertices, ends, longest = concave_rings(points, rule.aspect, longest, rule.holes, pixels)
    return vertices, ends, longest / scale


@kernel
def _snapped(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The distinct points on the exact grid in scan order, their rows, and the grid's scale."""
    top, left = points[:, 0].min(), points[:, 1].min()
    extent = max(points[:, 0].max() - top, points[:, 1].max() - left, 1e-200)
    scale = 2.0 ** np.floor(np.log2((GRID - 2) / extent))  # a power of two keeps lines straight
    keys = np.empty(len(points), np.int64)
    for i in range(len(points)):
        keys[i] = round((points[i, 0] - top) * scale) * GRID + round((points[i, 1] - left) * scale)
    rows = stable_order(keys)
    snapped, count = np.empty((len(points), 2), np.int64), 0
    for row in rows:
        if count == 0 or keys[row] != keys[rows[count - 1]]:
            snapped[count, 0], snapped[count, 1], rows[count] = (
                keys[row] // GRID,
                keys[row] % GRID,
                row,
            )
            count += 1
    return snapped[:count], rows, scale


@kernel
def _packed(rings: list[np.ndarray], ends: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    """Closed rings of (x, y), where each starts, and each cluster's first ring."""
    first_rings, vertex_count = np.zeros(len(rings) + 1, np.int64), 0
    for cluster in range(len(rings)):
        first_rings[cluster + 1] = first_rings[cluster] + len(ends[cluster]) - 1
        vertex_count += len(rings[cluster])
    xy = np.empty((vertex_count + first_rings[-1], 2))
    ring_starts, count = np.zeros(first_rings[-1] + 1, np.int64), 0
    for cluster in range(len(rings)):
        yx, bounds = rings[cluster], ends[cluster]
        for ring in range(len(bounds) - 1):
            for i in range(bounds[ring], bounds[ring + 1] + 1):
                vertex = i if i < bounds[ring + 1] else bounds[ring]
                xy[count, 0], xy[count, 1] = yx[vertex, 1], yx[vertex, 0]
                count += 1
            ring_starts[first_rings[cluster] + ring + 1] = count
    return xy, ring_starts, first_rings
