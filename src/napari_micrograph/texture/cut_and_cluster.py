"""Cut-Cluster-Classify on any point cloud."""

from typing import Any, NamedTuple

import numpy as np

from napari_micrograph.core import InputError
from napari_micrograph.core.kernel import kernel
from napari_micrograph.core.union_find import find, number_sets, union
from napari_micrograph.texture.peaks import Peaks, density_peaks, lasting_count

__all__ = ["cut_and_cluster"]

_SAMPLE = 10_000
_LEAST_CUT, _MOST_CUT = 0.1, 0.9
_LEAST_SHARE = 0.02


class CutClusters(NamedTuple):
    labels: np.ndarray
    core: np.ndarray
    cut: float
    delta: float


def cut_and_cluster(
    points: Any,
    /,
    *,
    cut: float | None = None,
    delta: float | None = None,
    classes: int | None = None,
    seed: int = 0,
) -> CutClusters:
    """Cluster points of any dimension by Vazquez's Cut-Cluster-Classify.

    Returns ``labels`` 1 … k by falling size of the core, whether each point is in a ``core`` (it
    survived the cut), and the ``cut`` and ``delta`` that were used.

    Parameters
    ----------
    points
        An array with a row per point. Beyond 10,000, a sample is clustered and the rest classified.
    cut
        The share of the points, the sparsest, that are set aside. By default just enough to part
        the lasting peaks of the density.
    delta
        Points that survive the cut are joined if they are at most this far apart. By default the
        radius of a neighbourhood at the level of the cut.
    classes
        Keep at most this many clusters. By default, those with 2% of the surviving points.
    seed
        Chooses the sample.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> cloud = np.vstack([random.normal(0, 1, (300, 5)), random.normal(6, 1, (200, 5))])
    >>> np.bincount(mg.cut_and_cluster(cloud).labels)
    array([  0, 300, 200])
    """
    from scipy.spatial import KDTree  # slow to import

    points = np.asarray(points, float)
    if points.ndim != 2 or not points.size or not np.isfinite(points).all():
        raise InputError("Give the points as rows of finite numbers, in the shape (n, dimensions).")
    if not (0 <= (cut or 0) < 1 and (delta or 0) >= 0 and (classes is None or classes >= 1)):
        raise InputError("Give cut from 0 to below 1, delta of at least 0 and at least 1 class.")
    sample = np.sort(np.random.default_rng(seed).permutation(len(points))[:_SAMPLE])
    cloud = points[sample]
    clusters, cut, delta = level_set(cloud, density_peaks(cloud), cut, delta, classes)
    kept = clusters >= 0
    core = np.zeros(len(points), bool)
    core[sample[kept]] = True
    return CutClusters(clusters[kept][KDTree(cloud[kept]).query(points)[1]] + 1, core, cut, delta)


def level_set(
    points: np.ndarray, peaks: Peaks, cut: float | None, delta: float | None, classes: int | None
) -> tuple[np.ndarray, float, float]:
    """Each point's cluster from 0, or −1 if it is set aside; and the cut and δ."""
    if cut is None:
        cut = _parting_cut(peaks, classes or lasting_count(peaks))
    kept = np.flatnonzero(peaks.density >= np.quantile(peaks.density, cut))
    if delta is None:
        delta = float(f"{np.median(peaks.radius[kept[np.argsort(peaks.density[kept])[:9]]]):.4g}")
    parts = _components(np.ascontiguousarray(points[kept], float), float(delta))
    sizes = np.bincount(parts)
    count = classes or max(1, int(np.sum(sizes >= _LEAST_SHARE * len(kept))))
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    clusters = np.full(len(points), -1)
    clusters[kept] = np.where(rank < count, rank, -1)[parts]
    return clusters, cut, delta


def _parting_cut(peaks: Peaks, count: int) -> float:
    """The share of points below a level that lies between the saddles and the lowest summit."""
    saddle, summit = peaks.saddle[:count].max(), peaks.density[peaks.summit[:count]].min()
    level = min(summit, saddle + 0.4 * (summit - saddle))
    share = np.mean(peaks.density < level) if count > 1 else 0
    return round(float(np.clip(share, _LEAST_CUT, _MOST_CUT)), 3)


@kernel
def _components(points: np.ndarray, delta: float) -> np.ndarray:
    """No list of pairs is made, so memory does not grow with `delta`."""
    parent = np.arange(len(points))
    for a in range(len(points)):
        for b in range(a):
            squared = 0.0
            for axis in range(points.shape[1]):
                squared += (points[a, axis] - points[b, axis]) ** 2
            if squared <= delta**2 and find(parent, a) != find(parent, b):
                union(parent, a, b)
    return number_sets(parent)[0]
