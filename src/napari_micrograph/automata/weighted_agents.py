"""Agents as a cellular automaton: each cell has a weight, the number of agents on it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from napari_micrograph.automata.automaton import Automaton
from napari_micrograph.automata.chance import direction
from napari_micrograph.automata.grid import Grid
from napari_micrograph.automata.habitat import Habitat, Life
from napari_micrograph.chunks.lottery import draw

# The published form grows exponentially. With this limit and up to 8 children, a cell's units for
# one neighbour fit a byte, and 3 draws give enough directions.
MOST_WEIGHT = 7
_TURNS_PER_DRAW, _DRAWS_PER_STEP = 21, 3


def weighted_agents(habitat: Habitat, life: Life, marks: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the weights before each step, and write the output so far to `marks`."""
    grid = Grid(
        _WEIGHTED,
        key=habitat.keys,
        sent=np.int64(0),  # a byte for each neighbour
        marks=marks,
        weight=habitat.starts.view(np.uint8),
        received=np.uint8(0),
        is_feature=habitat.features,
        is_open=habitat.is_open,
    )
    for step in range(life.steps):
        yield grid["weight"]
        grid.advance(step=step, children=life.children)
    marks[...] = grid["marks"]


def _hand_out(cell: Any, step: int, children: int) -> None:
    if cell.is_feature:
        cell.marks += cell.weight
        units, cell.weight = children * cell.weight, 0
    else:
        units = min(cell.weight, 1)
        cell.weight -= units
    cell.sent, bits = 0, cell.key
    for unit in range(units):
        batch, turn = divmod(unit, _TURNS_PER_DRAW)
        if turn == 0:
            bits = draw(cell.key, _DRAWS_PER_STEP * step + batch)
        cell.sent += 1 << 8 * direction(bits, turn)


def _collect(cell: Any, around: Any) -> None:
    received = 0
    for k in range(8):
        received += around.sent[k] >> 8 * (7 - k) & 255  # we are its neighbour number 7 − k
    cell.received = min(received, MOST_WEIGHT)


def _add(cell: Any) -> None:
    cell.weight = min(cell.weight + cell.received, MOST_WEIGHT) * cell.is_open


_WEIGHTED = Automaton(_collect, before=_hand_out, after=_add, border="constant")
