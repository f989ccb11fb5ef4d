"""Breve's network index, and the genetic search for the feature weights that maximise it."""

import numpy as np

from napari_micrograph.chunks import run_threads
from napari_micrograph.pcc.graph import neighbour_graph

_NEIGHBOURS, _LEAST_NEIGHBOURS, _MOST_SEEDS = 100, 10, 1500
_INDIVIDUALS, _ELITE, _GENERATIONS, _PATIENCE = 200, 10, 30, 4
_MUTATED, _MUTATION = 0.2, 0.2


def same_class_share(features: np.ndarray, teams: np.ndarray, k: int) -> float:
    """φ: of the edges in the seeds' graph, the share that join the same class."""
    one, other = neighbour_graph(features, k).nonzero()
    return float(np.mean(teams[one] == teams[other]))


def network_index(share: np.ndarray, share_at_equal_weights: float) -> np.ndarray:
    """α: the `share` raised to the power at which equal weights score 0.5."""
    return share ** (np.log(0.5) / np.log(share_at_equal_weights))


def genetic_weights(features: np.ndarray, teams: np.ndarray, seed: int) -> np.ndarray:
    """A weight in [0, 1] for each of the seeds' features."""
    random = np.random.default_rng(seed)
    sample = random.permutation(len(teams))[:_MOST_SEEDS]
    # In a sample, fewer neighbours span the same distance.
    k = max(_NEIGHBOURS * len(sample) // len(teams), _LEAST_NEIGHBOURS)
    features, teams = features[sample], teams[sample]

    def share(weights: np.ndarray) -> float:
        return same_class_share(features * weights.astype(np.float32), teams, k)

    people = random.random((_INDIVIDUALS, features.shape[1]))
    people[0] = 1
    baseline = share(people[0])
    if baseline in (0, 1) or k >= len(teams) - 1:  # no index, or the same graph for any weights
        return people[0]
    records: list[float] = []
    for _ in range(_GENERATIONS):
        fitness = network_index(np.array(run_threads(share, people)), baseline)
        people = people[np.argsort(-fitness, kind="stable")]
        records.append(fitness.max())
        if records[-1] == 1 or records.count(records[-1]) > _PATIENCE:
            break
        people[_ELITE:] = _children(people, random)[_ELITE:]
    return people[0]


def _children(ranked: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Parents win tournaments of four. A gene comes from either, and now and then mutates."""
    mothers, fathers = ranked[random.integers(len(ranked), size=(4, 2, len(ranked))).min(axis=0)]
    genes = np.where(random.random(ranked.shape) < 0.5, mothers, fathers)
    genes += random.normal(0, _MUTATION, genes.shape) * (random.random(genes.shape) < _MUTATED)
    return genes.clip(0, 1)
