"""Life, the majority filter and the elementary rules.

A cell's ``state`` is true or false. Where the image has no value, ``known`` is false and the cell
stays dead.
"""

from typing import Any

from napari_micrograph.automata.automaton import Automaton


def _life(cell: Any, around: Any) -> None:
    alive = sum(around.state)
    cell.state = cell.known and (alive == 3 or (alive == 2 and cell.state))


def _majority(cell: Any, around: Any) -> None:
    lead = 2 * (sum(around.state) + cell.state) - (sum(around.known) + 1)
    if cell.known and lead != 0:
        cell.state = lead > 0


def _elementary(cell: Any, around: Any, number: int) -> None:
    left, right = around.state
    cell.state = cell.known and number >> (4 * left + 2 * cell.state + right) & 1 == 1


CLASSIC_RULES = {
    "majority": Automaton(_majority),
    "life": Automaton(_life),
    "elementary": Automaton(_elementary, dimensions=1),
}
