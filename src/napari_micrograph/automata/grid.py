"""A block of cells in memory, and its steps."""

from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from napari_micrograph.automata.sweep import compiled_sweep
from napari_micrograph.core import InputError

if TYPE_CHECKING:
    from napari_micrograph.automata.automaton import Automaton


def cell_type(variables: Mapping[str, Any]) -> np.dtype:
    """The record that holds one cell's variables."""
    return np.dtype([(name, np.asarray(v).dtype) for name, v in variables.items()], align=True)


class Grid:
    """Cells with a margin that stands for what lies beyond the border.

    The first variable is an array, and the others are arrays of its shape or numbers.
    """

    def __init__(self, automaton: "Automaton", /, **variables: Any) -> None:
        self._automaton = automaton
        shape = next(iter(variables.values())).shape
        margins = (0,) * (len(shape) - automaton.dimensions)
        margins += (automaton.radius,) * automaton.dimensions
        self._sides = list(zip(shape, margins, strict=True))
        self._inside = tuple(slice(margin, margin + n) for n, margin in self._sides)
        padded = [n + 2 * margin for n, margin in self._sides]
        self._now, self._next = (np.empty(padded, cell_type(variables)) for _ in range(2))
        for name, value in variables.items():
            self[name][...] = value
        strides = np.array(self._now.strides) // self._now.itemsize
        self._offsets = automaton.offsets @ strides[-automaton.dimensions :]
        rows = np.ogrid[(*self._inside[:-1], slice(margins[-1], margins[-1] + 1))]
        self._starts = np.ravel_multi_index(tuple(rows), padded).ravel()

    @property
    def cells(self) -> np.ndarray:
        """The records of the cells. The step after the next overwrites them."""
        return self._now[self._inside]

    def __getitem__(self, variable: str) -> np.ndarray:
        return self.cells[variable]

    def advance(self, steps: int = 1, /, **settings: Any) -> "Grid":
        """Take `steps` steps, with `settings` for the phases' further parameters."""
        calls = [
            (phase, sees, tuple(_narrowed(settings.get(p.name, p.default)) for p in parameters))
            for phase, sees, parameters in self._automaton.phases
        ]
        for _ in range(steps):
            for call in calls:
                self._sweep(*call)
        return self

    def _sweep(self, phase: Any, sees_neighbours: bool, settings: tuple) -> None:
        if sees_neighbours:
            self._fill_margin()
        sweep = compiled_sweep(phase, len(self._offsets) * sees_neighbours, self._now.dtype)
        old, new, width = self._now.reshape(-1), self._next.reshape(-1), self._sides[-1][0]
        try:
            sweep(old, new, self._starts, width, self._offsets, settings)
        except (NumbaError, UnsupportedBytecodeError, KeyError) as error:  # KeyError: no such field
            raise InputError(
                f"The rule {phase.__name__} cannot be compiled. It may use the variables "
                f"{', '.join(old.dtype.names or ())}, numbers, loops, and functions of NumPy or "
                f"with @numba.njit. numba says: {error}"
            ) from None
        self._now, self._next = self._next, self._now

    def _fill_margin(self) -> None:
        border = self._automaton.border
        for axis, (length, margin) in enumerate(self._sides):
            lines = self._now.swapaxes(0, axis)
            outside, inside = _margin_sources(length, margin, border == "wrap")
            lines[outside] = self._automaton.fill if border == "constant" else lines[inside]


def _narrowed(setting: Any) -> Any:
    """Comparing with 32 bits is faster, and numba's arithmetic widens them again."""
    return np.int32(setting) if type(setting) is int and abs(setting) < 2**31 else setting


@lru_cache(maxsize=64)
def _margin_sources(length: int, margin: int, wrap: bool) -> tuple[np.ndarray, np.ndarray]:
    """The margin's places along an axis, and the places that they repeat."""
    sources = np.pad(np.arange(length) + margin, margin, "wrap" if wrap else "symmetric")
    outside = np.flatnonzero(sources != np.arange(len(sources)))
    return outside, sources[outside]
