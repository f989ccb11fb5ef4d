"""Gaussian models of a pixel and its neighbourhood, and their application."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from napari_micrograph.chunks import Objects, Tile, even_slices, map_tiles
from napari_micrograph.chunks.channels import check_channels
from napari_micrograph.core import (
    Model,
    WholeChannels,
    WholeImage,
    WholeLabels,
    method,
)
from napari_micrograph.core.intensities import as_float32
from napari_micrograph.core.kernel import kernel
from napari_micrograph.filters.gaussian import gaussian_radius, smoothed
from napari_micrograph.thresholds.class_maps import labels_and_maps

__all__ = ["PixelModel"]

_BATCH = 2**13  # pixels whose features stay in the processor's cache


@dataclass(frozen=True, eq=False)
class PixelModel(Model):
    """Gaussians over each pixel's value and the mean and roughness around it, for each class."""

    sigma: float
    channels: int
    classes: np.ndarray  # the label of each class
    owners: np.ndarray  # per Gaussian: the index of its class
    weights: np.ndarray
    means: np.ndarray
    whiteners: np.ndarray  # upper triangular; they turn a difference from the mean into z-scores


class PixelClasses(NamedTuple):
    classes: WholeLabels
    probabilities: WholeImage


def feature_halo(sigma: float) -> int:
    return gaussian_radius(sigma) + gaussian_radius(sigma / 2)


def pixel_features(block: np.ndarray, sigma: float) -> np.ndarray:
    """Along a last axis, per channel: the value, the local mean and the local roughness."""
    values = np.atleast_3d(np.where(np.isfinite(block), as_float32(block), np.nan))
    detail = np.abs(values - smoothed(values, sigma / 2))
    return np.dstack([values, *(smoothed(v, sigma) for v in (values, detail))])


@method(title="Apply pixel model", menu="training", chunks=Objects())
def apply_pixel_model(image: WholeChannels, model: PixelModel, /) -> PixelClasses:
    """Classify each pixel with a model that was fitted on a similar image.

    Parameters
    ----------
    image
        An image with the same channels, lighting and intensity range as the model's.
    model
        From `train_pixel_model` or `fit_pixel_mixture`.

    Returns
    -------
    classes
        The most probable class, and 0 for pixels that are NaN or infinite.
    probabilities
        A float32 map per class, along a channel axis.

    References
    ----------
    B. Roysam, Cell and Tissue Image Analysis, lecture 9 (RPI).

    Examples
    --------
    >>> model = mg.fit_pixel_mixture(mg.two_cell_tissue(side=300).image, classes=3).model
    >>> mg.apply_pixel_model(mg.two_cell_tissue(seed=1, side=256).image, model).probabilities.shape
    (3, 256, 256)
    """
    check_channels(image, model.channels)
    maps = map_tiles(partial(_probabilities, model), image, halo=feature_halo(model.sigma))
    return PixelClasses(*labels_and_maps(maps, model.classes))


def _probabilities(model: PixelModel, tile: Tile, block: np.ndarray) -> np.ndarray:
    features = pixel_features(block, model.sigma)[tile.inner]
    log_heights = np.log(model.weights) + np.log(model.whiteners.diagonal(0, 1, 2)).sum(axis=1)
    gaussians = (log_heights, model.means, model.whiteners)
    members = [model.owners == number for number in range(len(model.classes))]
    out = np.empty((*features.shape[:2], len(model.classes)), np.float32)
    for rows in even_slices(len(out), max(1, _BATCH // out.shape[1])):
        densities = _log_densities(features[rows].reshape(-1, features.shape[-1]), *gaussians)
        densities = np.exp(densities, out=densities)
        shares = np.stack([densities[own].sum(axis=0) for own in members])
        out[rows] = (shares / shares.sum(axis=0)).T.reshape(out[rows].shape)
    return out


@kernel
def _log_densities(
    features: np.ndarray, log_heights: np.ndarray, means: np.ndarray, whiteners: np.ndarray
) -> np.ndarray:
    """A row per Gaussian, less each pixel's highest. The inner loops run over pixels."""
    columns, count = np.ascontiguousarray(features.T), len(features)
    scores, z, best = np.empty((len(means), count)), np.empty(count), np.full(count, -np.inf)
    for k, score in enumerate(scores):
        score[:] = log_heights[k]
        for j in range(len(columns)):
            z[:] = 0
            for i in range(j + 1):
                column, mean, weight = columns[i], means[k, i], whiteners[k, i, j]
                for x in range(count):
                    z[x] += (column[x] - mean) * weight
            for x in range(count):
                score[x] -= z[x] * z[x] / 2
        for x in range(count):
            best[x] = score[x] if score[x] > best[x] else best[x]
    out = np.empty(scores.shape, np.float32)
    for k in range(len(out)):
        for x in range(count):
            out[k, x] = scores[k, x] - best[x]
    return out
