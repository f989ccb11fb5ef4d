"""What both forms of agents work with: the pixels of a tile, and the limits of their lives."""

from typing import Any, NamedTuple

import numpy as np

from napari_micrograph.automata.automaton import Automaton
from napari_micrograph.automata.grid import Grid


class Habitat(NamedTuple):
    features: np.ndarray
    is_open: np.ndarray  # agents that leave these pixels are lost
    keys: np.ndarray  # for random numbers
    starts: np.ndarray


class Life(NamedTuple):
    children: int
    hops: int
    generations: int

    @property
    def steps(self) -> int:
        """No lineage lasts longer."""
        return self.hops + self.generations + 1


def find_features(image: np.ndarray, delta: float, least: int, most: int) -> np.ndarray:
    """The pixels with `least` to `most` Moore neighbours that differ by no more than `delta`."""
    cells = image.astype(np.result_type(image, np.float32), copy=False)
    similar = Grid(_COUNT_SIMILAR, state=cells).advance(delta=float(delta))["state"]
    return (similar >= least) & (similar <= most) & np.isfinite(image)


def _count_similar(cell: Any, around: Any, delta: float) -> None:
    similar = 0
    for other in around.state:
        # The rim of a region without values is no edge.
        similar += abs(other - cell.state) <= delta or not np.isfinite(other)
    cell.state = similar


_COUNT_SIMILAR = Automaton(_count_similar)
