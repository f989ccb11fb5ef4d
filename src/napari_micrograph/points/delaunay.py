"""Delaunay triangulation by Guibas and Stolfi's divide and conquer.

SciPy's takes longer to start than this takes to finish on a typical cluster.

A mesh has a row per directed edge: its origin, and the next edge to the left and to the right
around that origin. Edge ``e ^ 1`` is edge ``e`` reversed. Unused rows have the origin −1 and are
chained from row 0, which is no edge.
"""

import numpy as np

from napari_micrograph.core.kernel import inline_kernel, kernel
from napari_micrograph.points.predicates import in_circle, turn

ORIGIN, LEFT, RIGHT = 0, 1, 2


@inline_kernel
def face_next(mesh: np.ndarray, edge: int) -> int:
    """The next edge around the face to the left of `edge`."""
    return mesh[edge ^ 1, RIGHT]


@inline_kernel
def _splice(mesh: np.ndarray, a: int, b: int) -> None:
    after_a, after_b = mesh[a, LEFT], mesh[b, LEFT]
    mesh[a, LEFT], mesh[b, LEFT] = after_b, after_a
    mesh[after_b, RIGHT], mesh[after_a, RIGHT] = a, b


@inline_kernel
def _new_edge(mesh: np.ndarray, origin: int, end: int) -> int:
    edge = mesh[0, LEFT]
    mesh[0, LEFT] = mesh[edge, LEFT]
    mesh[edge, ORIGIN], mesh[edge, LEFT], mesh[edge, RIGHT] = origin, edge, edge
    mesh[edge + 1, ORIGIN], mesh[edge + 1, LEFT], mesh[edge + 1, RIGHT] = end, edge + 1, edge + 1
    return edge


@kernel
def _connect(mesh: np.ndarray, a: int, b: int) -> int:
    """A new edge from the end of `a` to the origin of `b`."""
    edge = _new_edge(mesh, mesh[a ^ 1, ORIGIN], mesh[b, ORIGIN])
    _splice(mesh, edge, face_next(mesh, a))
    _splice(mesh, edge ^ 1, b)
    return edge


@kernel
def delete_edge(mesh: np.ndarray, edge: int) -> None:
    _splice(mesh, edge, mesh[edge, RIGHT])
    _splice(mesh, edge ^ 1, mesh[edge ^ 1, RIGHT])
    mesh[edge, ORIGIN] = mesh[edge ^ 1, ORIGIN] = -1
    mesh[edge & ~1, LEFT], mesh[0, LEFT] = mesh[0, LEFT], edge & ~1


@kernel
def triangulate(points: np.ndarray) -> tuple[np.ndarray, int]:
    """The mesh of two or more distinct points in scan order, and an edge with the outside left."""
    count = len(points)
    mesh = np.empty((6 * count + 2, 3), np.int64)
    for edge in range(len(mesh)):
        mesh[edge, ORIGIN], mesh[edge, LEFT] = -1, edge + 2
    # Per group of points, the hull edges that leave its first and its last point.
    groups = count // 2
    first, last = np.empty(groups, np.int64), np.empty(groups, np.int64)
    for group in range(groups):
        first[group] = _new_edge(mesh, 2 * group, 2 * group + 1)
        last[group] = first[group] ^ 1
    if count % 2:
        first[-1], last[-1] = _add_third(points, mesh, first[-1])
    while groups > 1:
        for a in range(0, groups - 1, 2):
            ends = _merge(points, mesh, first[a], last[a], first[a + 1], last[a + 1])
            first[a // 2], last[a // 2] = ends
        if groups % 2:
            first[groups // 2], last[groups // 2] = first[groups - 1], last[groups - 1]
        groups = (groups + 1) // 2
    return mesh, first[0] ^ 1


@kernel
def _add_third(points: np.ndarray, mesh: np.ndarray, a: int) -> tuple[int, int]:
    third = len(points) - 1
    b = _new_edge(mesh, third - 1, third)
    _splice(mesh, a ^ 1, b)
    side = turn(points, third - 2, third - 1, third)
    if side != 0:
        closing = _connect(mesh, b, a)
        if side < 0:
            return closing ^ 1, closing
    return a, b ^ 1


@kernel
def _merge(
    points: np.ndarray, mesh: np.ndarray, first: int, a: int, b: int, last: int
) -> tuple[int, int]:
    """Stitch two neighbouring meshes together, from their lower common tangent upwards."""
    while True:
        if turn(points, mesh[b, ORIGIN], mesh[a, ORIGIN], mesh[a ^ 1, ORIGIN]) > 0:
            a = face_next(mesh, a)
        elif turn(points, mesh[a, ORIGIN], mesh[b ^ 1, ORIGIN], mesh[b, ORIGIN]) > 0:
            b = mesh[b ^ 1, LEFT]
        else:
            break
    base = _connect(mesh, b ^ 1, a)
    first = base ^ 1 if mesh[a, ORIGIN] == mesh[first, ORIGIN] else first
    last = base if mesh[b, ORIGIN] == mesh[last, ORIGIN] else last
    while True:
        p, q = mesh[base ^ 1, ORIGIN], mesh[base, ORIGIN]
        a = _candidate(points, mesh, p, q, mesh[base ^ 1, LEFT], LEFT)
        b = _candidate(points, mesh, p, q, mesh[base, RIGHT], RIGHT)
        if not a and not b:
            return first, last
        if not a or (b and in_circle(points, mesh[a ^ 1, ORIGIN], p, q, mesh[b ^ 1, ORIGIN])):
            base = _connect(mesh, b, base ^ 1)
        else:
            base = _connect(mesh, base ^ 1, a ^ 1)


@inline_kernel
def _candidate(points: np.ndarray, mesh: np.ndarray, p: int, q: int, edge: int, way: int) -> int:
    """The edge to the best next point above p–q on one side, or 0. Outdated edges are deleted."""
    if turn(points, mesh[edge ^ 1, ORIGIN], p, q) <= 0:
        edge = 0
    while edge and in_circle(
        points, p, q, mesh[edge ^ 1, ORIGIN], mesh[mesh[edge, way] ^ 1, ORIGIN]
    ):
        outdated, edge = edge, mesh[edge, way]
        delete_edge(mesh, outdated)
    return edge
