"""Teams of particles that walk on a graph and compete for its nodes."""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy import sparse

from napari_micrograph.core import current_job
from napari_micrograph.core.kernel import inline_kernel, kernel

UNLABELLED = -1
_SWEEPS_PER_CHECK = 10
_STEP = 0.1
_LEAST_APPEAL = 0.0001


class Competition(NamedTuple):
    """The graph, and the state of its nodes and particles."""

    starts: np.ndarray  # node i's neighbours are neighbours[starts[i] : starts[i + 1]]
    neighbours: np.ndarray
    seeds: np.ndarray  # each node's team, or UNLABELLED
    levels: np.ndarray  # nodes × teams; each row sums to 1
    hops: np.ndarray  # nodes × teams: the shortest known way to one of the team's seeds
    teams: np.ndarray
    places: np.ndarray
    strengths: np.ndarray
    random: np.ndarray  # the generator's state

    @classmethod
    def start(
        cls, graph: sparse.csr_array, seeds: np.ndarray, homes: np.ndarray, seed: int
    ) -> "Competition":
        """Equal levels on the unlabelled nodes, and a particle on each of the seeds `homes`."""
        team_count, seeded = seeds.max() + 1, seeds != UNLABELLED
        levels = np.full((len(seeds), team_count), 1 / team_count)
        levels[seeded] = np.eye(team_count)[seeds[seeded]]
        hops = np.where(levels == 1, 0, len(seeds) - 1).astype(np.int32)
        starts, neighbours = graph.indptr.astype(np.int64), graph.indices.astype(np.int32)
        seeds, places = seeds.astype(np.int32), homes.astype(np.int64)
        random = np.random.SeedSequence(seed).generate_state(1, np.uint64)
        strengths = np.ones(len(homes))
        return cls(starts, neighbours, seeds, levels, hops, seeds[homes], places, strengths, random)

    def territories(self) -> np.ndarray:
        """Nodes × teams: true where a team has been to a node and leads there."""
        leads = self.levels == self.levels.max(axis=1, keepdims=True)
        return leads & (self.hops < len(self.seeds) - 1)

    def advance(self, sweeps: int) -> None:
        """Let every particle make `sweeps` moves, in turn."""
        current_job().check()
        _sweep(*self, sweeps)

    def settle(self, watch: Callable[[], object] = lambda: None) -> None:
        """Advance until the mean top level has set no record for 2 × nodes / particles checks."""
        patience = ceil(2 * len(self.seeds) / len(self.places))
        record, waited = 0.0, 0
        while waited < patience:
            self.advance(_SWEEPS_PER_CHECK)
            watch()
            top = self.levels.max(axis=1).mean()
            record, waited = (top, 0) if top > record else (record, waited + 1)


@kernel
def _sweep(
    starts: np.ndarray,
    neighbours: np.ndarray,
    seeds: np.ndarray,
    levels: np.ndarray,
    hops: np.ndarray,
    teams: np.ndarray,
    places: np.ndarray,
    strengths: np.ndarray,
    random: np.ndarray,
    sweeps: int,
) -> None:
    team_count = levels.shape[1]
    totals = np.empty(np.diff(starts).max())
    for _ in range(sweeps):
        for particle in range(len(places)):
            team, here = teams[particle], places[particle]
            first, count = starts[here], starts[here + 1] - starts[here]
            there = neighbours[first + int(_uniform(random) * count)]
            if _uniform(random) < 0.5:
                # A greedy move. Rejection draws from the same distribution as the scan below, and
                # near the team's seeds it succeeds long before a large neighbourhood is scanned.
                for _attempt in range(count >> 4):
                    if _uniform(random) * (1 + _LEAST_APPEAL) < _appeal(levels, hops, there, team):
                        break
                    there = neighbours[first + int(_uniform(random) * count)]
                else:
                    total = 0.0
                    for n in range(count):
                        total += _appeal(levels, hops, neighbours[first + n], team)
                        totals[n] = total
                    drawn, n = _uniform(random) * total, 0
                    while totals[n] < drawn:
                        n += 1
                    there = neighbours[first + n]
            most_lost = _STEP * strengths[particle] / (team_count - 1)
            gain = best_rival = 0.0
            for rival in range(team_count):
                if rival != team:
                    loss = min(levels[there, rival], most_lost) * (seeds[there] == UNLABELLED)
                    levels[there, rival] -= loss
                    gain += loss
                    best_rival = max(best_rival, levels[there, rival])
            levels[there, team] += gain
            strengths[particle] = levels[there, team]
            hops[there, team] = min(hops[there, team], hops[here, team] + 1)
            if levels[there, team] >= best_rival:
                places[particle] = there


@inline_kernel
def _appeal(levels: np.ndarray, hops: np.ndarray, node: int, team: int) -> float:
    return _LEAST_APPEAL + levels[node, team] / (1.0 + hops[node, team]) ** 2


@inline_kernel
def _uniform(state: np.ndarray) -> float:
    """The top bits of Knuth's 64-bit linear congruential generator, as a number in [0, 1)."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(state[0] >> np.uint64(11)) * 2.0**-53
