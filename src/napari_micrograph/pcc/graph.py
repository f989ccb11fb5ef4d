"""Distances in feature space, and the k-nearest-neighbour graph that the particles walk on."""

import numpy as np
from scipy import sparse

from napari_micrograph.chunks import run_threads
from napari_micrograph.core.kernel import inline_kernel, kernel

_DISTANCES_PER_BATCH, _LEAST_BATCH = 2**19, 64
_ROUNDS = 4


def squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """A row per point and a column per other point."""
    left, right = _factors(points, others)
    return left @ right


def _factors(points: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two matrices whose product is |p|² − 2 p·o + |o|², which takes one pass over the result."""
    own, other = (np.square(x).sum(axis=1) for x in (points, others))
    return (
        np.column_stack([points, own, np.ones_like(own)]),
        np.vstack([-2 * others.T, np.ones_like(other), other]),
    )


def nearest_neighbours(points: np.ndarray, k: int) -> np.ndarray:
    """The `k` nearest other points of each point, in no order."""
    k, step = min(k, len(points) - 1), max(_LEAST_BATCH, _DISTANCES_PER_BATCH // len(points))
    left, right = _factors(points, points)

    def search(start: int) -> np.ndarray:
        return _nearest_columns(left[start : start + step] @ right, start, k)

    return np.vstack(run_threads(search, range(0, len(points), step)))


@kernel
def _nearest_columns(distances: np.ndarray, start: int, k: int) -> np.ndarray:
    """Keeps the best in a heap. Row i belongs to column `start` + i, which is skipped.

    The scan begins there, because the next pixels are alike and so shut most others out early.
    """
    found = np.zeros((len(distances), k), np.int32)
    for row in range(len(distances)):
        heap, own = np.full(k + 1, np.inf, distances.dtype), start + row
        heap[k], worst = -np.inf, heap[0]  # the last item stands in for a missing child
        for first, stop in ((own + 1, distances.shape[1]), (0, own)):
            part = distances[row, first:stop]
            for n in range(len(part)):
                if part[n] < worst:
                    _replace_worst(heap, found[row], part[n], first + n)
                    worst = heap[0]
    return found


@inline_kernel
def _replace_worst(heap: np.ndarray, columns: np.ndarray, distance: float, column: int) -> None:
    slot = 0
    while 2 * slot + 1 < len(columns):
        child = 2 * slot + 1 + int(heap[2 * slot + 2] > heap[2 * slot + 1])
        if heap[child] <= distance:
            break
        heap[slot], columns[slot] = heap[child], columns[child]
        slot = child
    heap[slot], columns[slot] = distance, column


def neighbour_graph(points: np.ndarray, k: int) -> sparse.csr_array:
    """Joins two points if either is among the other's `k` nearest."""
    nearest = nearest_neighbours(points, k)
    starts = np.arange(len(points) + 1, dtype=np.int32) * nearest.shape[1]
    edges = np.ones(nearest.size, bool), nearest.ravel(), starts
    directed = sparse.csr_array(edges, shape=(len(points),) * 2)
    directed.sort_indices()
    return directed + directed.T


def cluster_centres(points: np.ndarray, count: int) -> np.ndarray:
    """A few rounds of k-means from evenly spaced points. Centres that attract none are dropped."""
    centres = points[:: -(-len(points) // count)]
    for _ in range(_ROUNDS):
        nearest = squared_distances(points, centres).argmin(axis=1)
        members = (nearest == np.unique(nearest)[:, None]).astype(points.dtype)
        centres = members @ points / members.sum(axis=1, keepdims=True)
    return centres
