"""Finding the clusters in a sample of an image's blocks."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from napari_micrograph.blocks import clustering
from napari_micrograph.blocks.clustering import Partition
from napari_micrograph.blocks.features import listed
from napari_micrograph.blocks.grid import BlockGrid
from napari_micrograph.chunks import sample_windows
from napari_micrograph.chunks.blas import one_blas_thread
from napari_micrograph.core import (
    Fit,
    InputError,
    Micrograph,
    Settings,
)
from napari_micrograph.core.intensities import check_magnitude
from napari_micrograph.filters.hot_pixels import without_hot_pixels

SAMPLED_BLOCKS = 4096  # their distances take 67 MB in agglomerative clustering
MOST_CLASSES = 64
_LEAST_WEIGHT = 0.25
_MOST_OVERLAP = 64  # time grows with its square


class BlockClusters(NamedTuple):
    """A sample of blocks and the clusters that were found in it."""

    grid: BlockGrid
    sample: np.ndarray  # a row of features per block
    scale: np.ndarray  # multiplies the features before distances are taken
    partition: Partition
    tree: np.ndarray | None  # the merges of agglomerative clustering

    def classify(self, features: np.ndarray) -> np.ndarray:
        return self.partition.classify(features * self.scale) + 1


def fit_clusters(image: Micrograph, settings: Settings) -> Fit:
    agglomerative = settings.method == "agglomerative"
    if settings.height and (settings.classes or not agglomerative):
        raise InputError("A height needs the method 'agglomerative', with classes left on auto.")
    if (
        agglomerative
        and settings.distance != "euclidean"
        and settings.linkage in ("ward", "centroid")
    ):
        raise InputError(
            f"The {settings.linkage} linkage is Euclidean. With Manhattan distance, use 'average'."
        )
    least_step = -(-settings.block // _MOST_OVERLAP)
    if not least_step <= (settings.step or settings.block) <= settings.block:
        raise InputError(
            f"The step must not exceed the block, {settings.block} pixels, nor be under "
            f"1/{_MOST_OVERLAP} of it."
        )
    grid = BlockGrid(settings.block, settings.step or settings.block, listed(settings.features))
    sample, beside = grid.sample(_surveyed(image, settings.block), SAMPLED_BLOCKS, settings.seed)
    if not len(sample):
        sample = beside = np.zeros((1, len(grid.features)))
    check_magnitude(sample.min(), sample.max())
    scale = _scale(sample, beside)
    linkage = settings.linkage or ("ward" if settings.distance == "euclidean" else "average")
    partition, tree = _cluster(sample * scale, linkage, settings)
    estimates = {"step": grid.step, "linkage": linkage}
    if not settings.height:
        estimates["classes"] = int(partition.clusters.max()) + 1
    return Fit(
        {name: value for name, value in estimates.items() if getattr(settings, name) is None},
        BlockClusters(grid, sample, scale, partition, tree),
    )


def _surveyed(image: Micrograph, block: int) -> Micrograph:
    """All of the image, or of a huge one some windows. A hot pixel would get its own class."""
    if image.is_huge:
        image = Micrograph(np.stack(sample_windows(image, max(512, 2 * block), count=36)), "TYX")
    return without_hot_pixels(image)


def _scale(sample: np.ndarray, beside: np.ndarray) -> np.ndarray:
    """To unit deviation, but less for a feature that is mere noise from one block to the next."""
    varies = np.ptp(sample, axis=0) > 1e-9 * np.abs(sample).max(axis=0)
    deviation = np.where(varies, sample.std(axis=0), np.inf)
    steps = np.nan_to_num((sample - beside) / deviation)
    correlation = (1 - np.mean(steps**2, axis=0) / 2) * varies
    return (
        np.maximum(correlation / max(correlation.max(), _LEAST_WEIGHT), _LEAST_WEIGHT) / deviation
    )


@one_blas_thread()
def _cluster(
    points: np.ndarray, linkage: str, settings: Settings
) -> tuple[Partition, np.ndarray | None]:
    tree, count, distance = None, settings.classes, settings.distance
    if settings.method == "agglomerative" and len(points) > 1:
        tree = clustering.merge_tree(points, distance, linkage)

    @cache
    def cluster(count: int) -> Partition:
        if tree is not None:
            return Partition(points, clustering.cut_tree(tree, count), distance)
        divide = clustering.top_down if settings.method == "top_down" else clustering.k_means
        return divide(points, count, distance, settings.seed)

    if settings.height and tree is not None:
        count = 1 + np.count_nonzero(tree[:, 2] > settings.height)
        if count > MOST_CLASSES:
            raise InputError(
                f"A height of {settings.height:g} leaves {count} classes, and {MOST_CLASSES} is "
                f"the limit. Raise it above {tree[-MOST_CLASSES, 2]:.3g}."
            )
    # Ward's cuts are rough forms of k-means' clusters, and their silhouettes mislead.
    k_means = partial(clustering.k_means, points, distance=distance, seed=settings.seed)
    judged = k_means if tree is not None and linkage == "ward" else cluster
    partition = cluster(count or clustering.suggest_count(points, judged, distance))
    sizes = np.bincount(partition.clusters)
    first_feature = np.bincount(partition.clusters, partition.prototypes[:, 0]) / sizes
    return partition._replace(clusters=first_feature.argsort().argsort()[partition.clusters]), tree
