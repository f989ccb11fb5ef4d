"""Suggesting DBSCAN's eps from the k-distance graph."""

from typing import NamedTuple

import numpy as np

# DBSCAN's roles, in the order of their codes in a role image (where 0 is unmarked).
ROLES = ("noise", "border", "core")

# Distances that equal eps but for rounding count as within it.
ROUNDING = 1 + 1e-12

_CURVE_POINTS = 1000


class KDistances(NamedTuple):
    """Evenly spaced quantiles of the distance within which a point has `min_points` points."""

    distances: np.ndarray
    min_points: int
    eps: float


def default_min_points(dimensions: int) -> int:
    return 2 * dimensions + 1


def k_distance_knee(
    distances: np.ndarray, counts: np.ndarray, min_points: int, least: float
) -> KDistances:
    """The curve of distances that occur `counts` times, and the eps at its knee or `least`."""
    usable = np.isfinite(distances) & (counts > 0)
    if not usable.any():
        return KDistances(np.empty(0), min_points, least or 1.0)
    shares = np.linspace(0, 1, _CURVE_POINTS)
    curve = np.quantile(distances[usable], shares, weights=counts[usable], method="inverted_cdf")
    # A few far outliers would flatten the rest of the curve and move the knee to its very end.
    body = curve[(curve > 0) & (curve <= 20 * (np.quantile(curve, 0.9) or np.inf))]
    if not body.size:
        return KDistances(curve, min_points, least or 1e-6)
    below_chord = np.linspace(body[0], body[-1], len(body)) - body
    # A curve that never bends upwards has no noise: every point belongs to a cluster.
    knee = body[np.argmax(below_chord)] if below_chord.max() > 0 else body[-1]
    return KDistances(curve, min_points, max(float(knee), least))
