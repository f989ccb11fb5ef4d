"""Distances from the strokes along the cheapest paths through the image."""

import numpy as np

from napari_micrograph.core.kernel import inline_kernel, kernel

_FAR = 1e9
_ROUND_TRIPS = 2


@kernel
def geodesic_distance(sources: np.ndarray, down: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Sweep down and up with 8 neighbours, given the cost of each step `down` and `right`.

    A path that doubles back more often than there are sweeps is overestimated.
    """
    height, width = sources.shape
    distance = np.where(sources, np.float32(0), np.float32(_FAR))
    for _ in range(_ROUND_TRIPS):
        for y in range(height):
            row = distance[y]
            if y:
                _step_from(distance[y - 1], down[y - 1], right[y - 1], row)
            for x in range(1, width):
                row[x] = min(row[x], row[x - 1] + right[y, x - 1])
        for y in range(height - 1, -1, -1):
            row = distance[y]
            if y < height - 1:
                _step_from(distance[y + 1], down[y], right[y + 1], row)
            for x in range(width - 2, -1, -1):
                row[x] = min(row[x], row[x + 1] + right[y, x])
    return distance


@inline_kernel
def _step_from(source: np.ndarray, over: np.ndarray, along: np.ndarray, row: np.ndarray) -> None:
    slant = np.float32(0.5**0.5)  # a diagonal step costs this share of the two straight ones
    for x in range(len(row)):
        row[x] = min(row[x], source[x] + over[x])
    for x in range(len(row) - 1):
        row[x + 1] = min(row[x + 1], source[x] + slant * (along[x] + over[x + 1]))
    for x in range(len(row) - 1):
        row[x] = min(row[x], source[x + 1] + slant * (along[x] + over[x]))
