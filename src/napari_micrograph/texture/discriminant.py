"""The classifier of described cells: a linear discriminant whose neighbours vote."""

import numpy as np

from napari_micrograph.texture.cloud import RIDGE
from napari_micrograph.texture.descriptors import Cells, cell_side, patch_sigma
from napari_micrograph.texture.planes import blur, reach, weighted_blur

_ROUNDS = 4
_AGREEMENT = 10  # what unanimous neighbours add to a class's log odds
_DOUBT = 0.05  # no single cell rules a class out
_MOST_SIGMA = 2.5


def class_scatter(
    samples: np.ndarray, classes: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each class, and the covariance around those means."""
    members = np.eye(count)[classes]
    means = members.T @ samples / np.maximum(members.sum(axis=0), 1)[:, None]
    residuals = samples - means[classes]
    return means, residuals.T @ residuals / len(samples) + RIDGE * np.eye(samples.shape[1])


def fit_discriminant(samples: np.ndarray, classes: np.ndarray, count: int) -> np.ndarray:
    """A column of weights per class, with the offset last. A class without samples never wins."""
    means, scatter = class_scatter(samples, classes, count)
    sizes = np.bincount(classes, minlength=count)
    weights = np.linalg.solve(scatter, means.T)
    offsets = np.where(sizes > 0, -0.5 * (means * weights.T).sum(axis=1), -1e9)
    both = np.vstack([weights, offsets])
    # Only differences between classes matter, and small numbers keep their precision as float32.
    return (both - both[:, sizes > 0].mean(axis=1, keepdims=True)).astype(np.float32)


def patch_scores(cells: Cells, weights: np.ndarray, patch: int) -> np.ndarray:
    """The log odds of each class for the patch around each cell."""
    return weighted_blur(linear_scores(cells.broad, weights), cells.weights, patch_sigma(patch))


def refined_scores(cells: Cells, coarse: np.ndarray, weights: np.ndarray, patch: int) -> np.ndarray:
    """Move the borders of the patches' classes to where single cells and their neighbours agree."""
    sigma = _vote_sigma(patch)
    votes = _shares(coarse)
    # Cells can only choose among the classes of the patches nearby, so borders move but no more.
    nearby = np.log(np.minimum(20 * blur(votes, sigma), 1) + 1e-3)
    evidence = np.log(_shares(linear_scores(cells.sharp, weights) / 2) + _DOUBT)
    evidence = nearby + evidence * cells.weights[..., None]
    for _ in range(_ROUNDS):
        scores = evidence + _AGREEMENT * weighted_blur(votes, cells.weights, sigma)
        votes = _shares(scores)
    return scores


def vote_reach(patch: int) -> int:
    """How many pixels away a descriptor can still sway a label."""
    return cell_side(patch) * (reach(patch_sigma(patch)) + _ROUNDS * reach(_vote_sigma(patch)) + 1)


def _vote_sigma(patch: int) -> float:
    return min(_MOST_SIGMA, 1.25 * patch_sigma(patch))


def linear_scores(descriptors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    rows = descriptors.reshape(-1, descriptors.shape[-1])
    return (rows @ weights[:-1] + weights[-1]).reshape(*descriptors.shape[:-1], -1)


def _shares(scores: np.ndarray) -> np.ndarray:
    planes = np.moveaxis(scores, -1, 0).copy()  # NumPy is slow along a short last axis
    odds = np.exp(np.maximum(planes - planes.max(axis=0), -50))
    return np.dstack(odds / odds.sum(axis=0))
