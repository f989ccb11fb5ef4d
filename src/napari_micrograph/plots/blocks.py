"""Blocks in feature space with the decision regions, and their dendrogram."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram
from scipy.spatial import KDTree

from napari_micrograph.blocks.features import name_of
from napari_micrograph.blocks.fitting import BlockClusters
from napari_micrograph.plots.evidence import ACCENT, draw

_MESH = 120
_LEAVES = 24


def class_colours(classes: np.ndarray) -> np.ndarray:
    """RGBA for classes from 1."""
    return colormaps["tab10"]((classes.astype(int) - 1) % 10)


def plotted(features: np.ndarray) -> np.ndarray:
    """The x and y of blocks: their first two features, or the only one twice."""
    return features[:, [0, min(1, features.shape[1] - 1)]]


@draw.register
def _draw_clusters(clusters: BlockClusters, figure: Figure) -> None:
    if clusters.tree is None:
        _draw_scatter(figure.subplots(), clusters)
        return
    scatter, tree = figure.subplots(1, 2, width_ratios=[2, 1])
    _draw_scatter(scatter, clusters)
    _draw_tree(tree, clusters.tree, int(clusters.partition.clusters.max()) + 1)


def _draw_scatter(axes: Axes, clusters: BlockClusters) -> None:
    points = plotted(clusters.sample)
    colours = class_colours(clusters.classify(clusters.sample))
    axes.scatter(points[:, 0], points[:, 1], s=4, c=colours, linewidths=0)
    extent = (*axes.get_xlim(), *axes.get_ylim())
    x, y = np.meshgrid(np.linspace(*extent[:2], _MESH), np.linspace(*extent[2:], _MESH))
    mesh = np.column_stack([x.ravel(), y.ravel()])
    # Features that have no axis take their values from the nearest block.
    scale = plotted(clusters.scale[None])
    features = clusters.sample[KDTree(points * scale).query(mesh * scale)[1]]
    features[:, :2] = mesh[:, : features.shape[1]]
    regions = class_colours(clusters.classify(features)).reshape(_MESH, _MESH, 4)
    axes.imshow(regions, extent=extent, origin="lower", aspect="auto", alpha=0.25)
    names = [name_of(feature).capitalize() for feature in clusters.grid.features[:2]]
    axes.set(xlabel=names[0], ylabel=names[-1])


def _draw_tree(axes: Axes, tree: np.ndarray, count: int) -> None:
    links = dendrogram(tree, _LEAVES, "lastp", no_plot=True)
    axes.plot(np.transpose(links["icoord"]), np.transpose(links["dcoord"]), "0.6", linewidth=0.8)
    if 1 < count <= len(tree):
        axes.axhline(tree[[-count, 1 - count], 2].mean(), color=ACCENT, linestyle="--")
    axes.set(xticks=[], xlabel="Dendrogram", ylim=(0, None))
