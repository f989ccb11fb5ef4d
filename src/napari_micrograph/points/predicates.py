"""Exact geometry on whole-numbered points whose coordinates span at most `GRID`."""

from typing import Any

import numpy as np

from napari_micrograph.core.kernel import inline_kernel, kernel

GRID = 2**26


@inline_kernel
def turn(points: np.ndarray, a: int, b: int, c: int) -> int:
    """Positive if a → b → c turns left, negative if right, 0 on a line."""
    u, v = points[a, 0], points[a, 1]
    return (points[b, 0] - u) * (points[c, 1] - v) - (points[b, 1] - v) * (points[c, 0] - u)


@inline_kernel
def _lifted_determinant(au: Any, av: Any, bu: Any, bv: Any, cu: Any, cv: Any) -> Any:
    return (
        (au * au + av * av) * (bu * cv - bv * cu)
        + (bu * bu + bv * bv) * (cu * av - cv * au)
        + (cu * cu + cv * cv) * (au * bv - av * bu)
    )


@kernel
def _is_positive(au: int, av: int, bu: int, bv: int, cu: int, cv: int) -> bool:
    f, w = np.float64, np.uint64
    estimate = _lifted_determinant(f(au), f(av), f(bu), f(bv), f(cu), f(cv))
    if abs(estimate) > 2.0**61:  # far beyond its rounding error
        return estimate > 0
    # The true value fits 64 bits, so arithmetic that wraps around gives it exactly.
    exact = np.int64(_lifted_determinant(w(au), w(av), w(bu), w(bv), w(cu), w(cv)))
    return bool(exact > 0)


@inline_kernel
def in_circle(points: np.ndarray, a: int, b: int, c: int, d: int) -> bool:
    """Whether d lies strictly inside the circle through the left turn a → b → c."""
    u, v = points[d, 0], points[d, 1]
    au, av, bu, bv = points[a, 0] - u, points[a, 1] - v, points[b, 0] - u, points[b, 1] - v
    return _is_positive(au, av, bu, bv, points[c, 0] - u, points[c, 1] - v)


@kernel
def convex_ring(points: np.ndarray) -> np.ndarray:
    """The convex hull's corners, turning right, for distinct points in scan order."""
    count = len(points)
    ring, size = np.empty(2 * count, np.int64), 0
    for first, last, step in ((0, count, 1), (count - 2, -1, -1)):
        fixed = max(size, 1)
        for i in range(first, last, step):
            while size > fixed and turn(points, ring[size - 2], ring[size - 1], i) >= 0:
                size -= 1
            ring[size] = i
            size += 1
    return ring[: max(size - 1, 1)]
