"""From a survey of an image to a model: cut, cluster, and train the classifier."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.core import Fit, Settings, current_job
from napari_micrograph.texture.cloud import Cloud, border_share, values_at
from napari_micrograph.texture.cut_and_cluster import level_set
from napari_micrograph.texture.descriptors import Cells
from napari_micrograph.texture.discriminant import (
    class_scatter,
    fit_discriminant,
    linear_scores,
    patch_scores,
    refined_scores,
)
from napari_micrograph.texture.model import TextureModel
from napari_micrograph.texture.persistence import (
    class_count,
    clearest,
    cut_each,
    peak_clusters,
    saddle_cut,
)
from napari_micrograph.texture.raw_patches import principal_axes
from napari_micrograph.texture.survey import Survey

_PATCHES = {"descriptors": [20, 28, 40, 60], "published": [4, 8, 20]}
_MOST_EXAMPLES = 600
_BORDER_PRICE = 16


class Clustering(NamedTuple):
    """The first two steps, on the patches of one size."""

    cloud: Cloud
    basins: np.ndarray  # each patch's class from 0, before the cut
    clusters: np.ndarray  # the same, with −1 for the patches that the cut set aside
    cut: float
    delta: float | None = None


class TextureFit(NamedTuple):
    """A model and what it rests on. A blank image has no clustering."""

    model: TextureModel
    survey: Survey
    clustering: Clustering | None


def fit_survey(survey: Survey, settings: Settings) -> Fit:
    patches = [settings.patch] if settings.patch else _PATCHES[survey.form]
    if survey.is_blank:
        nothing = np.empty((0, 0), np.float32)
        return Fit({}, TextureFit(_model(survey, patches[0], 1, nothing, nothing), survey, None))
    cluster, train = (
        (_published_clusters, _examples)
        if survey.form == "published"
        else (_persistent_clusters, _discriminants)
    )
    found = _by_brightness(survey, cluster(survey, survey.clouds(patches), settings))
    current_job().check()
    patch, classes = found.cloud.patch, int(found.clusters.max()) + 1
    model = _model(survey, patch, classes, *train(survey, found.cloud, found.clusters))
    used = {"classes": classes, "cut": found.cut, "patch": patch, "delta": found.delta}
    estimates = {k: v for k, v in used.items() if v is not None and getattr(settings, k) is None}
    return Fit(estimates, TextureFit(model, survey, found))


def _model(survey: Survey, patch: int, classes: int, *arrays: np.ndarray) -> TextureModel:
    scale = (survey.mean, survey.spread)
    return TextureModel(survey.form, survey.find, patch, classes, survey.colours, *scale, *arrays)


def _persistent_clusters(survey: Survey, clouds: list[Cloud], settings: Settings) -> Clustering:
    """Cluster at each patch size, and keep the best."""
    phases = survey.find == "phases"
    classes = settings.classes or class_count(clouds, phases)
    options = []
    for cloud in clouds:
        basins = peak_clusters(cloud, classes, phases)
        cut = saddle_cut(cloud, basins) if settings.cut is None else settings.cut
        options.append(Clustering(cloud, basins, cut_each(cloud.peaks.density, basins, cut), cut))
    judge = clouds[len(clouds) // 3]
    return max(options, key=lambda option: (option.basins.max(), _merit(option, judge)))


def _merit(option: Clustering, judge: Cloud) -> float:
    """How well the clusters part the patches of `judge`, less a price for ragged borders.

    The first is Wilks's criterion. All sizes have one judge, as larger patches always scatter less.
    """
    broad = _patch_discriminant(option.cloud, option.clusters)
    labels = linear_scores(option.cloud.descriptors, broad).argmax(axis=1)
    scatter = class_scatter(judge.descriptors, labels, broad.shape[1])[1]
    return -np.linalg.slogdet(scatter)[1] - _BORDER_PRICE * border_share(option.cloud, labels)


def _published_clusters(survey: Survey, clouds: list[Cloud], settings: Settings) -> Clustering:
    cloud, delta = clearest(clouds), settings.delta and settings.delta / survey.spread
    clusters, cut, delta = level_set(
        cloud.points, cloud.peaks, settings.cut, delta, settings.classes
    )
    return Clustering(cloud, np.zeros_like(clusters), clusters, cut, delta * survey.spread)


def _by_brightness(survey: Survey, found: Clustering) -> Clustering:
    kept, colours = found.clusters >= 0, None if survey.form == "published" else survey.colours
    grey, members = found.cloud.descriptors[kept, :colours].mean(axis=1), found.clusters[kept]
    rank = np.append(np.argsort(np.argsort(np.bincount(members, grey) / np.bincount(members))), -1)
    return found._replace(basins=rank[found.basins], clusters=rank[found.clusters])


def _examples(survey: Survey, cloud: Cloud, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The axes, and for a nearest-neighbour classifier some patches of each cluster."""
    most = _MOST_EXAMPLES // (clusters.max() + 1)
    members = (np.flatnonzero(clusters == c) for c in range(clusters.max() + 1))
    chosen = np.concatenate([own[:: -(-len(own) // most)] for own in members])
    examples = np.column_stack([cloud.points[chosen], clusters[chosen]])
    return principal_axes(cloud.descriptors), examples.astype(np.float32)


def _discriminants(
    survey: Survey, cloud: Cloud, clusters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The clusters teach the patches' discriminant, and its labels teach the cells'."""
    windows, broad = survey.cells(cloud.patch), _patch_discriminant(cloud, clusters)
    coarse = [patch_scores(cells, broad, cloud.patch) for cells in windows]
    first = _cell_discriminant(windows, coarse, cloud)
    refined = [
        refined_scores(*pair, first, cloud.patch) for pair in zip(windows, coarse, strict=True)
    ]
    return broad, _cell_discriminant(windows, refined, cloud)


def _patch_discriminant(cloud: Cloud, clusters: np.ndarray) -> np.ndarray:
    kept = clusters >= 0
    return fit_discriminant(cloud.descriptors[kept], clusters[kept], clusters.max() + 1)


def _cell_discriminant(windows: list[Cells], scores: list[np.ndarray], cloud: Cloud) -> np.ndarray:
    places = cloud.places // (1, windows[0].side, windows[0].side)
    samples = values_at([cells.sharp for cells in windows], places).astype(float)
    return fit_discriminant(samples, values_at(scores, places).argmax(axis=1), scores[0].shape[-1])
