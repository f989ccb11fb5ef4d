"""Concave hulls: a Delaunay mesh from which long edges are peeled, the longest first.

An edge goes only if a triangle lies behind it, so the hull stays whole and keeps every point.
"""

from heapq import heappop, heappush

import numpy as np

from napari_micrograph.core.kernel import kernel
from napari_micrograph.points.delaunay import ORIGIN, delete_edge, face_next, triangulate
from napari_micrograph.points.ordering import stable_order

# The default longest edge, in mean distances from a point to its nearest neighbour. Random points
# leave wider chance gaps than pixels do.
_POINT_SPACINGS, _PIXEL_SPACINGS = 8.0, 5.0


@kernel
def concave_rings(
    points: np.ndarray, aspect: float, max_edge: float, holes: bool, pixels: bool
) -> tuple[np.ndarray, np.ndarray, float]:
    """The rings' points, where each ring starts, and `max_edge`, which is estimated if 0.

    The outer ring comes first, and each has the empty side on its left. Rings around `pixels` may
    touch themselves, as they do along a line one pixel wide; other rings are simple.
    """
    mesh, outer = triangulate(points)
    lengths, spacing = _edge_lengths(points, mesh, aspect)
    if max_edge == 0:
        max_edge = spacing * (_PIXEL_SPACINGS if pixels else _POINT_SPACINGS)
    if pixels:  # never cut between pixels that touch
        max_edge = max(max_edge, 1.001 * np.hypot(aspect, 1.0))
    empty = np.zeros(len(mesh), np.bool_)  # whether the face to an edge's left is outside the hull
    on_ring = np.zeros(len(points), np.bool_)
    seeds = [_peel(mesh, outer, lengths, max_edge, pixels, empty, on_ring)]
    if holes:
        for pair in stable_order(-lengths):
            edge = 2 * pair
            if lengths[pair] <= max_edge:
                break
            if mesh[edge, ORIGIN] < 0 or empty[edge] or empty[edge + 1]:
                continue
            left, right = face_next(mesh, edge), face_next(mesh, edge + 1)
            touches = False
            for side in (edge, edge + 1, left ^ 1, right ^ 1):
                touches |= on_ring[mesh[side, ORIGIN]]
            if pixels or not touches:
                delete_edge(mesh, edge)
                seeds.append(_peel(mesh, left, lengths, max_edge, pixels, empty, on_ring))

    vertices, starts = np.empty(empty.sum(), np.int64), np.zeros(len(seeds) + 1, np.int64)
    for ring, seed in enumerate(seeds):
        edge, size = seed, starts[ring]
        while size == starts[ring] or edge != seed:
            vertices[size] = mesh[edge, ORIGIN]
            edge, size = face_next(mesh, edge), size + 1
        starts[ring + 1] = size
    return vertices, starts, max_edge


@kernel
def _edge_lengths(points: np.ndarray, mesh: np.ndarray, aspect: float) -> tuple[np.ndarray, float]:
    lengths, nearest = np.zeros(len(mesh) // 2), np.full(len(points), np.inf)
    for pair in range(len(lengths)):
        a, b = mesh[2 * pair, ORIGIN], mesh[2 * pair + 1, ORIGIN]
        if a >= 0:
            rise, run = aspect * (points[a, 0] - points[b, 0]), float(points[a, 1] - points[b, 1])
            lengths[pair] = np.sqrt(rise * rise + run * run)
            nearest[a], nearest[b] = min(nearest[a], lengths[pair]), min(nearest[b], lengths[pair])
    return lengths, nearest.mean()


@kernel
def _peel(
    mesh: np.ndarray,
    seed: int,
    lengths: np.ndarray,
    max_edge: float,
    may_touch: bool,
    empty: np.ndarray,
    on_ring: np.ndarray,
) -> int:
    """Empty the face to the left of `seed` and widen it. Returns an edge of its final ring."""
    queue = [(0.0, seed) for _ in range(0)]
    edge = seed
    while not empty[edge]:
        empty[edge] = on_ring[mesh[edge, ORIGIN]] = True
        if lengths[edge >> 1] > max_edge:
            heappush(queue, (-lengths[edge >> 1], edge))
        edge = face_next(mesh, edge)
    while queue:
        edge = heappop(queue)[1]
        first_side = face_next(mesh, edge ^ 1)
        second_side = face_next(mesh, first_side)
        if empty[edge ^ 1] or (on_ring[mesh[second_side, ORIGIN]] and not may_touch):
            continue
        delete_edge(mesh, edge)
        empty[edge], seed = False, first_side
        for side in (first_side, second_side):
            empty[side] = on_ring[mesh[side, ORIGIN]] = True
            if lengths[side >> 1] > max_edge:
                heappush(queue, (-lengths[side >> 1], side))
    return seed
