"""What Cut-Cluster-Classify saw: the patch cloud, its densities and peaks, and typical patches."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from napari_micrograph.plots.evidence import ACCENT, draw
from napari_micrograph.texture.cloud import Cloud, as_map
from napari_micrograph.texture.fitting import Clustering, TextureFit
from napari_micrograph.texture.survey import Survey

_SET_ASIDE = (0.5, 0.5, 0.5, 0.5)
_EXAMPLES, _MOST_SHOWN = 3, 8


class ColouredFit(NamedTuple):
    fit: TextureFit
    colours: np.ndarray  # an RGBA row per class


@draw.register
def _draw_fit(fit: TextureFit, figure: Figure) -> None:
    draw(ColouredFit(fit, colormaps["tab10"](np.arange(fit.model.classes) % 10)), figure)


@draw.register
def _draw_in_colours(coloured: ColouredFit, figure: Figure) -> None:
    fit, colours = coloured
    if (found := fit.clustering) is None:
        figure.text(0.5, 0.5, "The image is blank.", ha="center")
        return
    cloud, by_class = found.cloud, np.vstack([colours, _SET_ASIDE])[found.clusters]
    axes = figure.subplots(2, 3).flat
    centred = cloud.points - cloud.points.mean(axis=0)
    leading = np.linalg.svd(centred, full_matrices=False)[2][:2]
    x, y = np.pad(centred @ leading.T, [(0, 0), (0, 2 - len(leading))]).T
    axes[0].scatter(x, y, 2, cloud.peaks.density, linewidths=0)
    axes[1].scatter(x, y, 2, by_class, linewidths=0)
    axes[2].imshow(as_map(cloud, cloud.peaks.density)[cloud.places[0, 0]])
    _sorted_densities(axes[3], found, colours)
    _persistence(axes[4], cloud, by_class[cloud.peaks.summit])
    axes[5].imshow(_typical_patches(fit.survey, found, colours))
    titles = ("PCA by density", "PCA by class", "Density map", "Densities, cut", "Persistence")
    for own, title in zip(axes, (*titles, "Typical patches"), strict=True):
        own.set(xticks=[], yticks=[])
        own.set_title(title, fontsize="medium", pad=3)


def _sorted_densities(axes: Any, found: Clustering, colours: np.ndarray) -> None:
    for group in np.unique(found.basins):
        own = np.sort(found.cloud.peaks.density[found.basins == group])
        axes.plot(np.linspace(0, 1, len(own)), own, color=colours[group], linewidth=1)
    axes.axvline(found.cut, color=ACCENT, linestyle="--", linewidth=1)
    axes.set(xlabel="sorted patches", ylabel="density")


def _persistence(axes: Any, cloud: Cloud, colours: np.ndarray) -> None:
    """A peak lies the farther above the diagonal, the longer it lasts. Its area is its excess."""
    peaks = cloud.peaks
    span = [peaks.density.min(), peaks.density.max()]
    axes.plot(span, span, color=_SET_ASIDE, linewidth=1)
    sizes = 6 + 60 * np.sqrt(peaks.excess.clip(max=1))
    axes.scatter(peaks.saddle, peaks.density[peaks.summit], sizes, colours, linewidths=0)
    axes.set(xlabel="saddle", ylabel="peak")
    axes.margins(0.12)


def _typical_patches(survey: Survey, found: Clustering, colours: np.ndarray) -> np.ndarray:
    """A row per class: its colour, then patches from the densest one on."""
    cloud, side, rows = found.cloud, found.cloud.patch, []
    for number, colour in enumerate(colours[:_MOST_SHOWN]):
        members = np.flatnonzero(found.clusters == number)
        members = members[np.argsort(-cloud.peaks.density[members])]
        row = [np.full((side, -(-side // 3), 3), colour[:3])]
        for window, *centre in cloud.places[members[np.arange(_EXAMPLES) * len(members) // 6]]:
            pixels = np.atleast_3d(survey.planes[window][0])
            for axis, middle in enumerate(centre):
                pixels = pixels.take(np.arange(side) + middle - side // 2, axis, mode="clip")
            row.append(np.broadcast_to(0.5 + pixels / 5, (side, side, 3)))
        rows.append(np.hstack([np.pad(part, [(0, 1), (0, 1), (0, 0)]) for part in row]))
    return np.vstack(rows).clip(0, 1)
