"""Choosing the number of classes, the clusters and the cut from the peaks that last."""

import numpy as np
from scipy import ndimage

from napari_micrograph.texture.cloud import Cloud, as_map
from napari_micrograph.texture.peaks import LEAST_EXCESS, lasting_count, merged_basins

_LEAST_CUT, _MOST_CUT = 0.3, 0.6
# Parallel stripes reach this lead of one direction, in log amplitude. Weaves and grain do not.
_LAMELLAR = 1.4
_TAIL_DEVIATIONS, _TAIL_SHARE = 5, 0.03
_CHANCE = 1.5
_SPARE_PEAKS, _FAINT_EXCESS = 3, 0.004


def clearest(clouds: list[Cloud]) -> Cloud:
    """The cloud whose lasting peaks stand out most from the rest."""

    def clarity(cloud: Cloud) -> float:
        heights = np.log1p(np.append(cloud.peaks.excess, 0) / _least_excess(cloud))
        return heights[1 : _lasting(cloud)].sum() - heights[_lasting(cloud)]

    return max(clouds, key=clarity)


def class_count(clouds: list[Cloud], join_lamellae: bool) -> int:
    cloud = clearest(clouds)
    clusters = merged_basins(cloud.peaks, _lasting(cloud))
    clusters = _lamellae_joined(cloud, clusters) if join_lamellae else clusters
    count = sum(_has_interior(cloud, clusters == c) for c in range(clusters.max() + 1))
    return count if count > 1 else 1 + bool(_tail(clouds[0]).any())


def peak_clusters(cloud: Cloud, classes: int, join_lamellae: bool) -> np.ndarray:
    """Each patch's cluster, from 0. There are fewer than `classes` if the peaks run out.

    One texture can have two peaks that both outlast another's. So a few spare peaks are kept, and
    the most alike are joined by Ward's criterion.
    """
    faint = min(classes + _SPARE_PEAKS, lasting_count(cloud.peaks, _FAINT_EXCESS))
    clusters = merged_basins(cloud.peaks, max(classes, faint, _lasting(cloud)))
    if classes > 1 and (tail := _tail(cloud)).any():
        clusters = _joined(np.where(tail, clusters.max() + 1, clusters), [])
    if join_lamellae and (joined := _lamellae_joined(cloud, clusters)).max() + 1 >= classes:
        clusters = joined
    while (count := clusters.max() + 1) > classes:
        sizes = np.bincount(clusters)
        means = np.eye(count)[clusters].T @ cloud.points / sizes[:, None]
        costs = ((means[:, None] - means) ** 2).sum(axis=-1) / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(costs, np.inf)
        clusters = _joined(clusters, list(divmod(costs.argmin(), count)))
    return clusters


def saddle_cut(cloud: Cloud, clusters: np.ndarray) -> float:
    """The share of patches below their cluster's saddle, where they could belong to either side."""
    peaks = cloud.peaks
    owners = clusters[peaks.summit]
    saddles = np.full(clusters.max() + 1, -np.inf)
    for peak in np.flatnonzero(owners != owners[peaks.parent]):
        sides = owners[[peak, peaks.parent[peak]]]
        saddles[sides] = np.maximum(saddles[sides], peaks.saddle[peak])
    share = np.mean(peaks.density <= saddles[clusters])
    return round(float(np.clip(share, _LEAST_CUT, _MOST_CUT)), 2)


def cut_each(density: np.ndarray, clusters: np.ndarray, cut: float) -> np.ndarray:
    """`clusters` with −1 for the sparsest share of each. One level would delete busy textures."""
    levels = np.array([np.quantile(density[clusters == c], cut) for c in np.unique(clusters)])
    return np.where(density >= levels[clusters], clusters, -1)


def _least_excess(cloud: Cloud) -> float:
    """Overlapping patches resemble each other, so chance peaks grow with a patch's area."""
    return max(LEAST_EXCESS, _CHANCE * cloud.patch**2 / (len(cloud.points) * cloud.stride**2))


def _lasting(cloud: Cloud) -> int:
    return lasting_count(cloud.peaks, _least_excess(cloud))


def _tail(cloud: Cloud) -> np.ndarray:
    """The patches far from a cloud's only peak, if they are many.

    A phase whose pieces are hardly larger than a patch has too few pure patches to make a peak.
    """
    offsets = cloud.points[:, 0] - np.median(cloud.points[:, 0])
    far = _TAIL_DEVIATIONS * max(1, 1.48 * np.median(np.abs(offsets)))
    tail = max(offsets > far, offsets < -far, key=np.sum)
    return tail & (
        _lasting(cloud) == 1 and tail.mean() > _TAIL_SHARE and _has_interior(cloud, tail)
    )


def _has_interior(cloud: Cloud, members: np.ndarray) -> bool:
    """Patches that straddle a straight border are alike too, but lie in a band one patch wide."""
    side = int(cloud.patch / cloud.stride) + 2
    inner = ndimage.minimum_filter(as_map(cloud, members) == 1, (1, side, side), mode="constant")
    return bool(inner.any())


def _lamellae_joined(cloud: Cloud, clusters: np.ndarray) -> np.ndarray:
    """Colonies differ in apparent spacing as well as in direction, and yet are one phase."""
    leads = [np.median(cloud.lamellar[clusters == c]) for c in range(clusters.max() + 1)]
    return _joined(clusters, [c for c, lead in enumerate(leads) if lead > _LAMELLAR])


def _joined(clusters: np.ndarray, group: list[int]) -> np.ndarray:
    merged = np.where(np.isin(clusters, group), min(group, default=0), clusters)
    return np.unique(merged, return_inverse=True)[1]
