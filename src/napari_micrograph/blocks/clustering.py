"""Three ways to cluster a sample of points, each of which can then classify any other point."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist

from napari_micrograph.core import current_job

METRICS = {"euclidean": "euclidean", "manhattan": "cityblock"}
_STARTS, _MOST_ROUNDS = 5, 100
_MOST_SUGGESTED = 8
_SILHOUETTE_POINTS = 1500


class Partition(NamedTuple):
    """A point belongs to the cluster of its nearest prototype."""

    prototypes: np.ndarray
    clusters: np.ndarray  # of each prototype, from 0
    distance: str

    def classify(self, points: np.ndarray) -> np.ndarray:
        power = 2 if self.distance == "euclidean" else 1
        return self.clusters[KDTree(self.prototypes).query(points, p=power)[1]]


def k_means(points: np.ndarray, count: int, distance: str, seed: int) -> Partition:
    """The best of several starts. With Manhattan distance, centres are medians."""
    from sklearn.cluster import kmeans_plusplus  # slow to import

    count = min(count, len(np.unique(points, axis=0)))
    starts = (kmeans_plusplus(points, count, random_state=seed + i)[0] for i in range(_STARTS))
    _, centres = min((_settle(points, s, distance) for s in starts), key=lambda fit: fit[0])
    return Partition(centres, np.arange(count), distance)


def top_down(points: np.ndarray, count: int, distance: str, seed: int) -> Partition:
    """Bisecting k-means: halve the cluster with the largest scatter until there are enough."""
    clusters = np.zeros(len(points), int)
    for new in range(1, count):
        members = [points[clusters == cluster] for cluster in range(new)]
        scatter = [_costs(m, _centre(m, distance)[None], distance).sum() for m in members]
        widest = int(np.argmax(scatter))
        halves = k_means(members[widest], 2, distance, seed).classify(members[widest])
        if not halves.any():
            break
        clusters[clusters == widest] = np.where(halves, new, widest)
    return Partition(points, clusters, distance)


def merge_tree(points: np.ndarray, distance: str, linkage: str) -> np.ndarray:
    """SciPy's linkage matrix. Its memory grows with the square of the number of points."""
    return hierarchy.linkage(pdist(points, METRICS[distance]), linkage)


def cut_tree(tree: np.ndarray, count: int) -> np.ndarray:
    """Each point's cluster when the last merges are undone. Equal points stay together."""
    by_order = tree.copy()
    by_order[:, 2] = np.arange(1, len(tree) + 1)  # centroid heights need not rise
    merges = max(len(tree) + 1 - count, np.count_nonzero(tree[:, 2] == 0))
    return hierarchy.fcluster(by_order, merges, "distance") - 1


def suggest_count(points: np.ndarray, cluster: Callable[[int], Partition], distance: str) -> int:
    """The number of clusters with the highest mean silhouette."""
    judged = points[:_SILHOUETTE_POINTS]
    apart = cdist(judged, judged, METRICS[distance])

    def silhouette(count: int) -> float:
        from sklearn.metrics import silhouette_score  # slow to import

        clusters = cluster(count).classify(judged)
        if not 1 < len(np.unique(clusters)) < len(judged):
            return -1.0
        return silhouette_score(apart, clusters, metric="precomputed")

    return max(range(2, _MOST_SUGGESTED + 1), key=silhouette)


def _settle(points: np.ndarray, centres: np.ndarray, distance: str) -> tuple[float, np.ndarray]:
    """Lloyd's rounds. scikit-learn's have no Manhattan form."""
    current_job().check()
    total = np.inf
    for _ in range(_MOST_ROUNDS):
        costs = _costs(points, centres, distance)
        nearest = costs.argmin(axis=1)
        previous, total = total, costs[np.arange(len(points)), nearest].sum()
        if total >= previous * (1 - 1e-5):
            break
        for cluster in np.flatnonzero(np.bincount(nearest)):
            centres[cluster] = _centre(points[nearest == cluster], distance)
    return total, centres


def _costs(points: np.ndarray, centres: np.ndarray, distance: str) -> np.ndarray:
    return cdist(points, centres, "sqeuclidean" if distance == "euclidean" else "cityblock")


def _centre(points: np.ndarray, distance: str) -> np.ndarray:
    return points.mean(axis=0) if distance == "euclidean" else np.median(points, axis=0)
