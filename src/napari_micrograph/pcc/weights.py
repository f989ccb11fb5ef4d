"""Feature weights that carry over from one stroke to another."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from napari_micrograph.core import InputError, current_job
from napari_micrograph.pcc.features import feature_scale
from napari_micrograph.pcc.strokes import Strokes

EQUAL_WEIGHT = 0.3
_SEARCH_SEEDS = 400
_SAME_PLACE = 30  # seeds that are fewer pixels apart share their surroundings
_DOUBT_PER_OCTAVE = 0.8  # wide features start lower, because they blur the outlines
_ROUNDS, _RATE, _PENALTY = 25, 0.12, 0.005
_MOST_FEATURES, _WEAK = 14, 0.1


class FeatureWeights(NamedTuple):
    """What a segmentation rests on."""

    weights: dict[str, float]  # of the features in use
    offered: int  # how many there were to choose from


def checked_weights(given: Mapping[str, float], names: Collection[str]) -> dict[str, float]:
    """The weights above 0 of a user's choice."""
    if unknown := [name for name in given if name not in names]:
        raise InputError(f"This image has no feature {unknown[0]!r}. It has: {', '.join(names)}.")
    if min(given.values(), default=0) < 0 or not any(given.values()):
        raise InputError("Weights must be 0 or more, and at least one must be above 0.")
    return {name: weight for name, weight in given.items() if weight}


def search_weights(features: np.ndarray, seeds: Strokes, names: list[str]) -> dict[str, float]:
    """Climb the cross-stroke index from the seeds' z-scored `features`; drop the weak ones."""
    most = max(_SEARCH_SEEDS // len(seeds.classes), 20)
    teams = range(len(seeds.classes))
    rows = np.concatenate([np.flatnonzero(seeds.teams == team)[:most] for team in teams])
    index = CrossStrokeIndex(features[rows], seeds.teams[rows], seeds.places[rows])
    octaves = np.log2([2 * feature_scale(name) or 1 for name in names])
    logs = np.log(EQUAL_WEIGHT * _DOUBT_PER_OCTAVE**octaves).astype(np.float32)
    drift, size = np.zeros_like(logs), np.zeros_like(logs)
    for done in range(1, _ROUNDS + 1):  # Adam, on the weights' logarithms
        current_job().check()
        weights = np.exp(logs)
        slope = index(weights)[1] - _PENALTY * weights**2
        drift, size = 0.7 * drift + 0.3 * slope, 0.9 * size + 0.1 * slope**2
        logs += _RATE * drift / (np.sqrt(size / (1 - 0.9**done)) + 0.002)
    weights = np.exp(logs)
    best = np.argsort(-weights, kind="stable")[:_MOST_FEATURES]
    return {
        names[i]: float(f"{weights[i]:.3g}") for i in best if weights[i] >= _WEAK * max(weights)
    }


class CrossStrokeIndex:
    """How often a seed's neighbours from elsewhere in the image are of its own class.

    This is Breve's network index with soft edges, as in neighbourhood components analysis, and
    without the edges between nearby seeds, which any feature gets right. Classes count equally.
    """

    _FLOOR = 0.1  # limits the pull of a seed that no weights get right

    def __init__(self, features: np.ndarray, teams: np.ndarray, places: np.ndarray) -> None:
        self._features = features
        same, apart = teams[:, None] == teams, cdist(places, places)
        # A class that is one small dab still has its two halves to compare.
        spans = [np.median(apart[np.ix_(teams == t, teams == t)]) for t in range(teams.max() + 1)]
        near = apart <= np.minimum(_SAME_PLACE, 0.99 * np.array(spans))[teams, None]
        shares = 1 / np.bincount(teams)[teams]
        self._shares = (shares / shares.sum()).astype(features.dtype)
        self._same = same.astype(features.dtype)
        self._handicap = (np.log(self._shares) - 60 * near).astype(features.dtype)

    def __call__(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The mean logarithm of that share, and its gradient in the weights' logarithms."""
        x = self._features * weights
        edges = x @ (2 * x.T) - np.square(x).sum(axis=1) + self._handicap
        edges -= edges.max(axis=1, keepdims=True)
        np.exp(np.maximum(edges, -40, out=edges), out=edges)  # denormal numbers are slow
        edges /= edges.sum(axis=1, keepdims=True)
        right = np.einsum("ij,ij->i", edges, self._same)
        edges *= right[:, None] - self._same
        edges *= (self._shares / (right + self._FLOOR))[:, None]
        slope = 2 * (edges.sum(axis=0) @ np.square(x) - 2 * (x * (edges @ x)).sum(axis=0))
        return float(self._shares @ np.log(right + self._FLOOR)), slope
