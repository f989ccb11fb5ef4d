"""The peaks of a point cloud's density, and how long each lasts as the level falls."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.core.kernel import kernel
from napari_micrograph.core.union_find import find

# A peak that holds less excess than this is taken for chance.
LEAST_EXCESS = 0.012


class Peaks(NamedTuple):
    """The first three fields are per point, the others per peak, by falling `excess`.

    Density is minus the logarithm of the distance to the nearest points. That is the log density
    per dimension, which keeps one scale whatever the number of dimensions.
    """

    density: np.ndarray
    radius: np.ndarray  # the distance to the farthest of those points
    basin: np.ndarray  # the peak that lies uphill
    summit: np.ndarray  # the peak's point
    saddle: np.ndarray  # the level at which it joins a greater peak
    parent: np.ndarray  # that peak; itself for the greatest
    excess: np.ndarray  # its share of the points times their mean height above the saddle


def density_peaks(points: np.ndarray) -> Peaks:
    """Sweep the neighbour graph from dense to sparse, as ToMATo does, and weigh each peak."""
    from scipy.spatial import KDTree  # slow to import

    count = min(len(points), max(10, round(0.7 * np.sqrt(len(points)))))
    distances, neighbours = KDTree(points).query(points, range(1, count + 1))
    least = 1e-3 * float(points.std(axis=0).max()) or 1.0  # repeated points have a finite density
    density = -np.log(np.maximum(np.sqrt((distances**2).mean(axis=1)), least))
    basin, parent, saddle, excess = _sweep(density, neighbours, np.argsort(-density, kind="stable"))

    summits = np.unique(basin)
    summits = summits[np.argsort(-excess[summits], kind="stable")]
    rank = np.empty(len(points), np.int64)
    rank[summits] = np.arange(len(summits))
    parents = rank[parent[summits]]
    for island in np.flatnonzero(parents == np.arange(len(summits)))[1:]:
        gaps = np.linalg.norm(points[summits[:island]] - points[summits[island]], axis=1)
        parents[island] = gaps.argmin()
    return Peaks(
        density,
        distances[:, -1],
        rank[basin],
        summits,
        saddle[summits],
        parents,
        excess[summits] / len(points),
    )


def lasting_count(peaks: Peaks, least: float = LEAST_EXCESS) -> int:
    """How many peaks are more than chance. A small cloud needs greater ones."""
    return max(1, int(np.sum(peaks.excess > max(least, 6 / len(peaks.density)))))


def merged_basins(peaks: Peaks, count: int) -> np.ndarray:
    """Each point's cluster, from 0, once all but the `count` greatest peaks have joined others."""
    cluster = np.where(np.arange(len(peaks.parent)) < count, range(len(peaks.parent)), peaks.parent)
    for _ in range(len(cluster).bit_length()):
        cluster = cluster[cluster]
    return cluster[peaks.basin]


@kernel
def _sweep(
    density: np.ndarray, neighbours: np.ndarray, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each point's summit; and at each summit its parent, saddle and summed excess."""
    count, floor = len(density), density[order[-1]]
    basin, root, parent = np.full(count, -1), np.arange(count), np.arange(count)
    size, total = np.zeros(count), np.zeros(count)
    saddle = np.full(count, floor)
    for point in order:
        level, summit = density[point], point
        for other in neighbours[point]:
            if basin[other] >= 0:
                summit = basin[other]
                break
        basin[point] = summit
        own = find(root, summit)
        size[own] += 1
        total[own] += level
        for other in neighbours[point]:
            rival = find(root, basin[other]) if basin[other] >= 0 else own
            if rival != own:
                if total[own] - size[own] * level < total[rival] - size[rival] * level:
                    own, rival = rival, own
                root[rival], parent[rival], saddle[rival] = own, own, level
                size[own] += size[rival]
                total[own] += total[rival]
    return basin, parent, saddle, np.maximum(total - size * saddle, 0)
