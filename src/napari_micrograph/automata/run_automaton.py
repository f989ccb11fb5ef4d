"""The built-in rules of the automaton engine as one method."""

from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from annotated_types import Interval

from napari_micrograph.automata.automaton import Border, Neighbourhood
from napari_micrograph.automata.classic_rules import CLASSIC_RULES
from napari_micrograph.automata.edges import (
    EDGE_RULES,
    edge_settings,
    estimate_delta,
    sample_contrast,
)
from napari_micrograph.automata.history import check_fits_in_memory
from napari_micrograph.chunks import map_tiles
from napari_micrograph.chunks.frame_by_frame import FrameByFrame
from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.core import PIXELS, Fit, InputError, Micrograph, Settings, WholeImage, method
from napari_micrograph.thresholds.otsu import otsu_level
from napari_micrograph.thresholds.typical_histogram import typical_histogram

_RULES = CLASSIC_RULES | EDGE_RULES
_MOST_READS = 300_000  # per cell, over all steps


class States(NamedTuple):
    states: WholeImage
    history: WholeImage | None
    steps: int


def _check_size(image: Micrograph, settings: Settings) -> None:
    dimensions = len(image.spatial_axes) if settings.through_depth else 2
    most_steps = _MOST_READS // (2 * settings.radius + 1) ** dimensions
    if settings.steps > most_steps and settings.rule != "elementary":
        raise InputError(
            f"With a radius of {settings.radius}, the limit is {most_steps:,} steps. "
            "Take fewer, or choose a smaller radius."
        )
    if settings.history or settings.until_stable:
        cell_bytes = image.dtype.itemsize if settings.rule in EDGE_RULES else 2
        check_fits_in_memory(image, cell_bytes, settings.steps * settings.history)


def _fit(image: Micrograph, settings: Settings) -> Fit:
    values: dict[str, Any] = {}
    if settings.neighbourhood is None:
        values["neighbourhood"] = _RULES[settings.rule].neighbourhood
    if settings.level is None and settings.rule in CLASSIC_RULES:
        values["level"] = otsu_level(typical_histogram(image))
    if settings.delta is None and settings.rule == "popovici":
        values["delta"] = estimate_delta(sample_contrast(image))
    return Fit(values)


@method(
    title="Run a cellular automaton",
    menu="automata",
    essential=("rule", "level", "steps"),
    chunks=FrameByFrame(_fit, _check_size),
)
def run_automaton(
    image: WholeImage,
    /,
    *,
    rule: Literal["majority", "life", "elementary", "popovici", "wongthanavasu"] = "majority",
    level: float | None = None,
    delta: Annotated[float, Interval(gt=0)] | None = None,
    number: Annotated[int, Interval(ge=0, le=255)] = 110,
    neighbourhood: Neighbourhood | None = None,
    radius: Annotated[int, Interval(ge=1, le=15), PIXELS] = 1,
    through_depth: bool = False,
    border: Border = "reflect",
    steps: Annotated[int, Interval(ge=1, le=10_000)] = 10,
    until_stable: bool = False,
    history: bool = False,
) -> States:
    """Let every pixel change by a rule that looks at its neighbours, step by step.

    To run a rule of your own, see `Automaton`.

    Parameters
    ----------
    image
        The cells' first states. Pixels that are NaN or infinite come out as 0.
    rule
        Majority: a cell takes the state of most cells in its neighbourhood, which cleans a noisy
        mask. Life: Conway's game. Elementary: Wolfram's rules, along each row. These three work on
        live and dead cells. Popovici and Wongthanavasu are the rules of `ca_edges`.
    level
        Pixels above this intensity start as live cells.
    delta
        The least difference in intensity that Popovici's rule counts as an edge.
    number
        Which elementary rule to run.
    neighbourhood
        Moore's is a square and von Neumann's a diamond. By default, the rule's usual one.
    radius
        How far the neighbourhood reaches. An elementary rule always looks at the two next cells.
    through_depth
        In a volume, let the neighbourhood reach into the planes above and below.
    border
        Beyond the border, the image is mirrored, is 0, or goes on at the opposite side.
    steps
        The number of steps, or with `until_stable` the most that are taken.
    until_stable
        Stop when a step changes nothing. The image must fit in memory.
    history
        Keep every step, for napari's slider to play. They must fit in 1 GiB.

    Returns
    -------
    states
        A boolean mask of the live cells, or for an edge rule the states in the input's type.
    history
        On request, the first states and those after each step, along a new first axis.
    steps
        How many steps were taken.

    References
    ----------
    S. Bosse, Image Feature Extraction and Marking (AFEML lecture, module C).

    Examples
    --------
    >>> seed = np.array([[0, 0, 0, 1, 0, 0, 0]])
    >>> run = mg.run_automaton(seed, rule="elementary", number=90, steps=3, history=True)
    >>> run.history[:, 0].astype(int)
    array([[0, 0, 0, 1, 0, 0, 0],
           [0, 0, 1, 0, 1, 0, 0],
           [0, 1, 0, 0, 0, 1, 0],
           [1, 0, 1, 0, 1, 0, 1]])
    """
    automaton = replace(_RULES[rule], border=border)
    if rule != "elementary":
        assert neighbourhood is not None
        dimensions = len(image.spatial_axes) if through_depth else 2
        automaton = replace(
            automaton, neighbourhood=neighbourhood, radius=radius, dimensions=dimensions
        )
    if rule in EDGE_RULES:
        if image.dtype == bool:
            image = image.with_data(image.data.astype(np.uint8))
        cells = {"state": image}
        settings = edge_settings(rule, as_block(np.empty(0, image.dtype)).dtype, delta)
    else:
        cells = {
            "state": map_tiles(lambda _, b: (b > np.float64(level)) & np.isfinite(b), image),
            "known": map_tiles(lambda _, b: np.isfinite(b), image),
        }
        settings = {"number": number} if rule == "elementary" else {}
    run = automaton.run(cells, steps=steps, until_stable=until_stable, history=history, **settings)
    return States(run.cells["state"], run.history and run.history["state"], run.steps)
