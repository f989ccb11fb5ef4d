"""Fitting pixel models, from painted examples or without any."""

import warnings
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Objects
from napari_micrograph.chunks.blas import one_blas_thread
from napari_micrograph.chunks.channels import channel_count
from napari_micrograph.core import (
    PIXELS,
    Micrograph,
    WholeChannels,
    WholeImage,
    WholeLabels,
    current_job,
    method,
)
from napari_micrograph.thresholds.pixel_model import PixelModel, apply_pixel_model
from napari_micrograph.thresholds.pixel_samples import sample_anywhere, sample_painted

Sigma = Annotated[float, Interval(ge=0.5, le=50), PIXELS]
Seed = Annotated[int, Interval(ge=0, le=10**9)]
_LEAST_VARIANCE = 0.01  # of each feature's variance over all classes
_PIXELS_PER_GAUSSIAN = 50


class FittedPixels(NamedTuple):
    model: PixelModel
    classes: WholeLabels
    probabilities: WholeImage


class _Gaussians(NamedTuple):
    weights: np.ndarray
    means: np.ndarray
    whiteners: np.ndarray


@method(title="Pixel model from painted labels", menu="training", chunks=Objects())
def train_pixel_model(
    image: WholeChannels,
    labels: WholeLabels,
    /,
    *,
    sigma: Sigma = 2.0,
    components: Annotated[int, Interval(ge=1, le=16)] = 3,
    seed: Seed = 0,
) -> FittedPixels:
    """Learn from a few strokes how likely each class is, given a pixel and its neighbours.

    The classes count as equally likely beforehand, however much of each was painted.

    Parameters
    ----------
    image
        A grey, colour or multichannel image.
    labels
        Strokes on at least two classes, the background among them. 0 is unlabelled.
    sigma
        The radius of the neighbourhood. A larger one gives smoother regions.
    components
        The most Gaussians per class. A class with several looks needs several.
    seed
        Chooses the sampled pixels and the start of the fit.

    Returns
    -------
    model
        For `apply_pixel_model` and `save_model`.
    classes
        The most probable of the painted values, and 0 for pixels that are NaN or infinite.
    probabilities
        A float32 map per class, along a channel axis.

    References
    ----------
    B. Roysam, Cell and Tissue Image Analysis, lecture 9 (RPI).

    Examples
    --------
    >>> image, truth = mg.two_cell_tissue(side=300)
    >>> strokes = np.zeros(truth.shape, int)
    >>> strokes[::20] = truth.data[::20]
    >>> mg.train_pixel_model(image, strokes).model.classes.tolist()
    [1, 2, 3]
    """
    painted = sample_painted(image, labels, sigma, seed)
    everything = np.concatenate(list(painted.values()))
    fits = {
        label: _fit_gaussians(
            rows, min(components, 1 + len(rows) // _PIXELS_PER_GAUSSIAN), everything, seed
        )
        for label, rows in painted.items()
        if len(rows)
    }
    return _applied(image, sigma, fits)


@method(title="Pixel model without labels", menu="training", chunks=Objects())
def fit_pixel_mixture(
    image: WholeChannels,
    /,
    *,
    classes: Annotated[int, Interval(ge=2, le=32)] = 2,
    sigma: Sigma = 2.0,
    seed: Seed = 0,
) -> FittedPixels:
    """Find classes of pixels that look alike, by their value and their neighbourhood.

    Parameters
    ----------
    image
        A grey, colour or multichannel image. All of its frames share one model.
    classes
        The number of classes, each one Gaussian.
    sigma
        The radius of the neighbourhood. A larger one gives smoother regions.
    seed
        Chooses the sampled pixels and the start of the fit.

    Returns
    -------
    model
        For `apply_pixel_model` and `save_model`.
    classes
        1 … k by rising brightness, and 0 for pixels that are NaN or infinite.
    probabilities
        A float32 map per class, along a channel axis.

    References
    ----------
    B. Roysam, Cell and Tissue Image Analysis, lecture 9 (RPI).

    Examples
    --------
    >>> mg.fit_pixel_mixture(mg.two_cell_tissue(side=300).image, classes=3).model.classes.tolist()
    [1, 2, 3]
    """
    rows = sample_anywhere(image, sigma, seed)
    if not len(rows):
        return _applied(image, sigma, {})
    mixture = _fit_gaussians(rows, classes, rows, seed)
    order = np.argsort(mixture.means[:, : channel_count(image)].sum(axis=1))
    fits = {n: _Gaussians(*(part[[k]] for part in mixture)) for n, k in enumerate(order, 1)}
    return _applied(image, sigma, fits)


def _fit_gaussians(rows: np.ndarray, count: int, everything: np.ndarray, seed: int) -> _Gaussians:
    from sklearn.exceptions import ConvergenceWarning  # slow to import
    from sklearn.mixture import GaussianMixture

    current_job().check()
    centre, spread = everything.mean(axis=0), everything.std(axis=0)
    # The blur's rounding is all that varies in a flat channel.
    spread = np.maximum(spread, 1e-4 * np.abs(everything).max() or 1.0)
    scores = (rows - centre) / spread
    count = min(count, len(np.unique(scores.round(2), axis=0)))
    mixture = GaussianMixture(count, reg_covar=_LEAST_VARIANCE, random_state=seed)
    with one_blas_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(scores if len(scores) > 1 else scores.repeat(2, axis=0))
    whiteners = mixture.precisions_cholesky_ / spread[:, None]
    return _Gaussians(mixture.weights_, centre + mixture.means_ * spread, whiteners)


def _applied(image: Micrograph, sigma: float, fits: dict[int, _Gaussians]) -> FittedPixels:
    size = 3 * channel_count(image)
    # An image without a finite pixel has nothing to teach: all is class 0.
    fits = fits or {0: _Gaussians(np.ones(1), np.zeros((1, size)), np.eye(size)[None])}
    model = PixelModel(
        sigma,
        channel_count(image),
        np.array(list(fits), np.min_scalar_type(max(fits))),
        np.repeat(np.arange(len(fits)), [len(fit.weights) for fit in fits.values()]),
        *(np.concatenate(parts) for parts in zip(*fits.values(), strict=True)),
    )
    return FittedPixels(model, *apply_pixel_model.function(image, model))
