"""Clustering the blocks of an image by brightness, roughness and other features."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval

from napari_micrograph.blocks.features import Feature
from napari_micrograph.blocks.fitting import MOST_CLASSES, BlockClusters, fit_clusters
from napari_micrograph.chunks.frame_by_frame import FrameByFrame, current_fit
from napari_micrograph.core import (
    PIXELS,
    WholeImage,
    WholeLabels,
    method,
)


@method(
    title="Cluster blocks",
    menu="textures",
    essential=("block", "classes", "method"),
    chunks=FrameByFrame(fit_clusters),
)
def cluster_blocks(
    image: WholeImage,
    /,
    *,
    block: Annotated[int, Interval(ge=2, le=512), PIXELS] = 16,
    step: Annotated[int, Interval(ge=1, le=512), PIXELS] | None = None,
    features: str | Callable[[np.ndarray], Any] | Sequence[Feature] = "brightness, roughness",
    classes: Annotated[int, Interval(ge=1, le=MOST_CLASSES)] | None = None,
    method: Literal["kmeans", "top_down", "agglomerative"] = "kmeans",
    distance: Literal["euclidean", "manhattan"] = "euclidean",
    linkage: Literal["ward", "average", "complete", "single", "centroid"] | None = None,
    height: Annotated[float, Interval(ge=0)] = 0.0,
    seed: Annotated[int, Interval(ge=0, le=10**9)] = 0,
) -> WholeLabels:
    """Divide an image into regions whose small blocks look alike.

    Up to 4,096 random blocks are clustered, and every block takes the class of the nearest centre
    or sampled block. Memory therefore does not grow with the number of blocks.

    Parameters
    ----------
    image
        An image of regions that differ in brightness or texture.
    block
        The width of a block: larger than the texture's grain, smaller than the regions.
    step
        The distance between blocks. By default they are tiles; a smaller step slides the window
        and gives finer borders.
    features
        Any of brightness, roughness (the mean difference of neighbouring pixels), deviation,
        minimum, maximum, skewness and coherence (how parallel the edges run). In a script, also
        functions from a block's pixels to a number.
    classes
        The number of clusters. The suggestion, from 2 to 8, has the best mean silhouette.
    method
        k-means; top-down, which halves the widest cluster again and again; or agglomerative,
        which merges the closest clusters and shows a dendrogram.
    distance
        The distance between blocks, after each feature is scaled by its deviation.
    linkage
        The distance between clusters in agglomerative clustering. By default Ward's, or the
        average with Manhattan distance.
    height
        Above 0, the dendrogram is cut at this height and not into a number of classes.
    seed
        Chooses the sample and the first centres.

    Returns
    -------
    classes
        1 … k in rising order of the first feature, and 0 for pixels that are NaN or infinite.

    References
    ----------
    B. Roysam, Cell and Tissue Image Analysis, lecture 9 (RPI).

    Examples
    --------
    >>> halves = np.zeros((4, 8))
    >>> halves[:, 4:] = 9
    >>> mg.cluster_blocks(halves, block=2)[0]
    array([1, 1, 1, 1, 2, 2, 2, 2], dtype=uint8)
    """
    clusters: BlockClusters = current_fit().evidence
    return clusters.grid.paint(image, clusters.classify)
