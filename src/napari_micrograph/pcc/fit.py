"""The default competition: on a sample of the pixels, in a space of weighted features."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.pcc.graph import cluster_centres, neighbour_graph, squared_distances
from napari_micrograph.pcc.model import CompetitionModel, values_at_landmarks
from napari_micrograph.pcc.survey import Survey
from napari_micrograph.pcc.walk import UNLABELLED, Competition
from napari_micrograph.pcc.weights import EQUAL_WEIGHT, checked_weights, search_weights

_PARTICLES, _LANDMARKS = 1000, 128
_SWEEPS = (0, 1, 1, 1, 2, 3, 4, 6, 9, 13, 20, 30, 40, 60, 90, 120)  # between a replay's frames
_FAMILIAR = 8.0  # the squared distance from the nearest seed at which the levels are halved


class Fitted(NamedTuple):
    model: CompetitionModel
    weights: dict[str, float]
    territories: list[np.ndarray]  # landmarks × teams for each frame of a replay, if one is wanted


def fit(
    survey: Survey, weights: dict[str, float] | str | None, neighbours: int, seed: int, replay: bool
) -> Fitted:
    seeds = survey.seeds
    count = len(seeds.teams)
    means, spreads = survey.nodes[count:].mean(axis=0), survey.nodes[count:].std(axis=0)
    scales = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-5)
    nodes = (survey.nodes - means) * scales
    if weights is None:
        weights = search_weights(nodes[:count], seeds, survey.names)
    elif isinstance(weights, str):
        weights = dict.fromkeys(survey.names, EQUAL_WEIGHT)
    weights = checked_weights(weights, survey.names)
    used, factors = [survey.names.index(name) for name in weights], list(weights.values())
    nodes = nodes[:, used] * np.array(factors, np.float32)

    to_seeds = squared_distances(nodes, nodes[:count]).clip(0)
    competition = _line_up(nodes, seeds.teams, to_seeds[count:], neighbours, seed)
    frames = []
    for sweeps in _SWEEPS:
        competition.advance(sweeps)
        frames += [competition.territories()] if replay else []
    # Some team wins even a node that is unlike every stroke, but that win should count for little.
    levels = competition.levels / (1 + to_seeds.min(axis=1, keepdims=True) / _FAMILIAR)

    landmarks = _landmarks(nodes, levels.argmax(axis=1))
    model = CompetitionModel(
        seeds.classes,
        *survey.colours,
        edge_size=survey.edge_size,
        features=list(weights),
        means=means[used],
        gains=(scales[used] * factors).astype(np.float32),
        landmarks=landmarks,
        landmark_levels=values_at_landmarks(nodes, landmarks, levels),
    )
    return Fitted(model, weights, [values_at_landmarks(nodes, landmarks, f) for f in frames])


def _line_up(
    nodes: np.ndarray, teams: np.ndarray, to_seeds: np.ndarray, neighbours: int, seed: int
) -> Competition:
    """Start from the vote of the nearest seeds, with larger teams for the commoner classes.

    Users paint about as much of a rare class as of a common one. With a particle per seed, the
    rare class would win far too much.
    """
    painted = np.bincount(teams)
    closeness = np.exp(np.maximum(to_seeds.min(axis=1, keepdims=True) - to_seeds, -40))
    likelihoods = closeness @ (np.eye(len(painted))[teams] / painted)
    shares = np.ones(len(painted))
    for _ in range(6):  # expectation-maximisation of the classes' shares of the image
        votes = likelihoods * shares
        votes /= votes.sum(axis=1, keepdims=True)
        shares = votes.mean(axis=0) + 1e-4
    chances = (np.sqrt(shares) / painted)[teams]
    homes = np.random.default_rng(seed).choice(len(teams), _PARTICLES, p=chances / chances.sum())
    seeds = np.append(teams, np.full(len(votes), UNLABELLED))
    competition = Competition.start(neighbour_graph(nodes, neighbours), seeds, homes, seed)
    competition.levels[len(teams) :] = votes
    return competition


def _landmarks(nodes: np.ndarray, winners: np.ndarray) -> np.ndarray:
    """Cluster each team's nodes apart, so that no landmark straddles a frontier."""
    sizes = np.sqrt(np.bincount(winners))
    counts = np.ceil(_LANDMARKS * sizes / sizes.sum()).astype(int)
    return np.vstack([cluster_centres(nodes[winners == t], n) for t, n in enumerate(counts)])
