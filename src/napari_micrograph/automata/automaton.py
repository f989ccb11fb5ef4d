"""The definition of a cellular automaton."""

import inspect
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, get_args

import numpy as np

from napari_micrograph.automata.evolution import Evolution, evolve
from napari_micrograph.core import InputError

__all__ = ["Automaton"]

Neighbourhood = Literal["moore", "von_neumann"]
Border = Literal["reflect", "constant", "wrap"]

# The neighbours' copies must fit on a thread's stack.
_MOST_NEIGHBOURS = 12_000


@dataclass(frozen=True)
class Automaton:
    """A cellular automaton whose rule is written in Python and runs compiled.

    A step has up to three phases, each of which is finished for all cells before the next starts.
    A phase changes its cell by assigning to the cell's variables, such as ``cell.state``. It may
    use numbers, loops and what numba supports of NumPy. Its further parameters are settings, given
    by name to `run`.

    Parameters
    ----------
    activity
        ``activity(cell, around, ...)``. For each variable, ``around`` has a sequence such as
        ``around.state``: the neighbours' values before this phase, in the order of `offsets`,
        which is scan order without the cell itself.
    before, after
        ``before(cell, ...)`` and ``after(cell, ...)``, which see no neighbours.
    neighbourhood
        ``"moore"`` is a square, ``"von_neumann"`` a diamond.
    radius
        How far the neighbourhood reaches.
    dimensions
        1 for rows, 2 for planes, 3 for volumes. Cells are no neighbours along any other axis.
    border
        What lies beyond the border: ``"reflect"``, ``"constant"`` or ``"wrap"``.
    fill
        The value of every variable beyond a constant border.

    Examples
    --------
    >>> def spread(cell, around, loss):
    ...     cell.state = max(cell.state, max(around.state) - loss)
    >>> mg.Automaton(spread, dimensions=1).run([0, 0, 0, 9, 0], steps=2, loss=3).cells
    array([0, 3, 6, 9, 6])
    """

    activity: Callable[..., None]
    _: KW_ONLY
    before: Callable[..., None] | None = None
    after: Callable[..., None] | None = None
    neighbourhood: Neighbourhood = "moore"
    radius: int = 1
    dimensions: int = 2
    border: Border = "reflect"
    fill: float = 0

    def __post_init__(self) -> None:
        choices = {
            "neighbourhood": get_args(Neighbourhood),
            "border": get_args(Border),
            "dimensions": (1, 2, 3),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}.")
        if not isinstance(self.radius, Integral) or self.radius < 1:
            raise InputError(f"radius must be a whole number of at least 1, not {self.radius!r}.")
        if (2 * self.radius + 1) ** self.dimensions > _MOST_NEIGHBOURS:
            raise InputError(
                f"A radius of {self.radius} in {self.dimensions} dimensions spans over "
                f"{_MOST_NEIGHBOURS:,} cells. Choose a smaller one."
            )

    @cached_property
    def offsets(self) -> np.ndarray:
        """Where each neighbour lies, as a row of steps along the axes."""
        box = np.argwhere(np.ones((2 * self.radius + 1,) * self.dimensions)) - self.radius
        distance = np.linalg.norm(box, np.inf if self.neighbourhood == "moore" else 1, axis=1)
        return box[(distance > 0) & (distance <= self.radius)]

    @cached_property
    def phases(self) -> list[tuple[Callable[..., None], bool, list[inspect.Parameter]]]:
        """In order: each function, whether it sees the neighbours, and its settings."""
        return [
            (phase, sees, list(inspect.signature(phase).parameters.values())[1 + sees :])
            for phase, sees in ((self.before, False), (self.activity, True), (self.after, False))
            if phase
        ]

    def run(
        self,
        cells: Any,
        /,
        *,
        steps: int = 1,
        until_stable: bool = False,
        history: bool = False,
        **settings: Any,
    ) -> Evolution:
        """Evolve `cells`, on all cores. A lazy array gives a lazy result.

        Parameters
        ----------
        cells
            An array or `Micrograph`, which becomes the variable ``state``, or a dictionary of
            them by variable name. There, a number stands for an array filled with it. Variables
            keep their types.
        steps
            The number of steps, or with `until_stable` the most that are taken.
        until_stable
            Stop when a step changes nothing. The cells must fit in memory.
        history
            Keep the first states and those after each step. They must fit in memory.
        settings
            The phases' further parameters: numbers or arrays.

        Returns
        -------
        A named tuple of ``cells``, in the form in which they were given, ``history``, the same
        with a new first axis, and the number of ``steps`` taken.
        """
        return evolve(self, cells, steps, until_stable, history, settings)
