"""Agents that wander, mark the features they find, and replicate there."""

from collections.abc import Iterator

import numpy as np

from napari_micrograph.automata.chance import direction
from napari_micrograph.automata.habitat import Habitat, Life
from napari_micrograph.chunks.lottery import draw
from napari_micrograph.core.kernel import kernel

# An agent's life is one number, greater if it has more generations or, failing that, more hops
# left. 0 stands for no agent.
_GENERATION = 256
_CROWDED = 0.01  # from this share of the pixels, it pays to visit the agents in memory's order


def mobile_agents(habitat: Habitat, life: Life, marks: np.ndarray) -> Iterator[np.ndarray]:
    """Yield where the agents are before each step, and add their marks to `marks`."""
    # A closed rim spares the test for the border.
    features, is_open, keys, starts = (np.pad(part, 1) for part in habitat)
    around = np.delete(np.add.outer(np.arange(-1, 2) * starts.shape[1], np.arange(-1, 2)), 4)
    now = starts * np.uint16(life.generations * _GENERATION + life.hops + 1)
    following, places = np.zeros_like(now), np.empty((2, now.size), np.int32)
    count = np.count_nonzero(starts)
    places[0, :count] = np.flatnonzero(starts)
    for step in range(life.steps):
        yield now[1:-1, 1:-1]
        agents, moved = places[step % 2, :count], places[1 - step % 2]
        ground = (features.ravel(), is_open.ravel(), keys.ravel(), around)
        count = _act(
            agents, now.ravel(), *ground, step, life.children, marks, moved, following.ravel()
        )
        now, following = following, now
        if count > _CROWDED * now.size:
            moved[:count] = np.flatnonzero(now > 0)


@kernel
def _act(
    places: np.ndarray,
    lives: np.ndarray,
    features: np.ndarray,
    is_open: np.ndarray,
    keys: np.ndarray,
    around: np.ndarray,
    step: int,
    children: int,
    marks: np.ndarray,
    next_places: np.ndarray,
    next_lives: np.ndarray,
) -> int:
    count, width = 0, marks.shape[1] + 2
    for place in places:
        life, lives[place] = int(lives[place]), 0
        if features[place]:
            marks[place // width - 1, place % width - 1] += 1
            sent, life = children * (life > _GENERATION), life - _GENERATION
        else:
            sent, life = int(life % _GENERATION > 1), life - 1
        bits = draw(keys[place], step)
        for turn in range(sent):
            target = place + around[direction(bits, turn)]
            # Without branches, since chance decides them.
            next_places[count] = target
            count += is_open[target] & (next_lives[target] == 0)
            next_lives[target] = max(next_lives[target], life * is_open[target])
    return count
