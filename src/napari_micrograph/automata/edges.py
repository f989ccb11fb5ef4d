"""Edge detection by cellular automata."""

from math import ceil
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval

from napari_micrograph.automata.automaton import Automaton
from napari_micrograph.automata.grid import Grid
from napari_micrograph.automata.sweep import rule_part
from napari_micrograph.chunks import FitThenApply
from napari_micrograph.core import Fit, Image, Micrograph, Settings, method
from napari_micrograph.core.intensities import check_single_precision
from napari_micrograph.filters.gaussian import smoothed
from napari_micrograph.filters.hot_pixels import typical_windows
from napari_micrograph.thresholds.histogram import sample_histogram
from napari_micrograph.thresholds.otsu import otsu_level

Rule = Literal["popovici", "wongthanavasu"]


def _fit_delta(image: Micrograph, settings: Settings) -> Fit:
    if settings.rule == "wongthanavasu" and not settings.marks:
        return Fit({})
    return Fit({"delta": estimate_delta(sample_contrast(image, settings.rule))})


def sample_contrast(image: Micrograph, rule: Rule = "popovici", sigma: float = 0) -> np.ndarray:
    """How much some of the pixels differ from their neighbours, after any blur."""
    windows = typical_windows(image, side=512, count=9)
    if sigma:
        check_single_precision(windows)
    windows = [smoothed(window, sigma) for window in windows]
    return np.concatenate([_response(w, rule)[np.isfinite(w)] for w in windows])


def estimate_delta(contrast: np.ndarray) -> float:
    """The least contrast that stands out from the noise."""
    if not contrast.any():
        return 1.0
    # Where edges are rare, Otsu's level falls inside the noise, which the median measures.
    level = max(otsu_level(sample_histogram(contrast)), 2.5 * np.median(contrast))
    above = contrast[contrast > level]
    return float(above.min() if above.size else level)


@method(
    title="Cellular automaton edges",
    menu="edges",
    essential=("rule", "delta", "marks"),
    chunks=FitThenApply(_fit_delta, halo=lambda s: s.steps),
)
def ca_edges(
    image: Image,
    /,
    *,
    rule: Rule = "popovici",
    delta: Annotated[float, Interval(gt=0)] | None = None,
    steps: Annotated[int, Interval(ge=1, le=1000)] = 1,
    marks: bool = False,
) -> Image:
    """Keep the pixels on edges and turn flat areas black.

    Each pixel is a cell that looks at its four von Neumann neighbours, and all cells change at
    once. Borders reflect. Cells that are NaN or infinite become 0 and are no one's neighbour.

    Parameters
    ----------
    image
        The cells' first states.
    rule
        Popovici: a cell becomes 0 if it differs from every neighbour by less than delta, and
        otherwise keeps its state. Wongthanavasu: a cell becomes the lesser of its state and the
        range of its neighbourhood, in which we include the cell itself.
    delta
        The least difference in intensity that counts as an edge.
    steps
        How often the rule is applied.
    marks
        Mark the input's edge cells instead of changing states, so that black pixels on an edge
        are found too. Under Wongthanavasu's rule, these are the cells whose next state would be
        at least delta. Marking takes a single step.

    Returns
    -------
    edges
        The new states in the input's type, or with `marks` a boolean mask.

    References
    ----------
    S. Bosse, Image Feature Extraction and Marking (AFEML lecture, module C), after Popovici and
    Popovici, and Wongthanavasu and Sadananda.

    Examples
    --------
    >>> mg.ca_edges(np.array([[10, 11, 50, 51, 50]]), delta=5)
    array([[ 0, 11, 50,  0,  0]])
    """
    if marks:
        response = _response(image, rule)
        return response > _greatest_flat(response.dtype, delta)
    cells = _as_numbers(image)
    grid = Grid(EDGE_RULES[rule], state=cells)
    return grid.advance(steps, **edge_settings(rule, cells.dtype, delta))["state"].view(image.dtype)


def edge_settings(rule: str, dtype: np.dtype, delta: float | None) -> dict[str, Any]:
    """What one of `EDGE_RULES` needs to run on states of this type."""
    return {"flat": _greatest_flat(dtype, delta)} if rule == "popovici" else {}


def _greatest_flat(dtype: np.dtype, delta: Any) -> Any:
    """The greatest difference below `delta`, in a type as narrow as the states, for speed."""
    if dtype.kind == "f":
        nearest = dtype.type(min(delta, float(np.finfo(dtype).max)))
        return nearest if float(nearest) < delta else np.nextafter(nearest, dtype.type(0))
    return np.dtype(f"u{dtype.itemsize}").type(min(ceil(delta), 256**dtype.itemsize) - 1)


def _as_numbers(image: np.ndarray) -> np.ndarray:
    return image.view(np.uint8) if image.dtype == bool else image


def _response(image: np.ndarray, rule: Rule) -> np.ndarray:
    """Popovici's greatest difference to a neighbour, or Wongthanavasu's next state."""
    automaton = _CONTRAST if rule == "popovici" else EDGE_RULES[rule]
    cells = _as_numbers(image)
    response = Grid(automaton, state=cells).advance()["state"]
    # A difference of two integers always fits the unsigned type of their size.
    is_unsigned = rule == "popovici" and cells.dtype.kind == "i"
    return response.view(f"u{cells.itemsize}") if is_unsigned else response


@rule_part
def _extremes(cell: Any, around: Any) -> tuple[Any, Any]:
    low = high = cell.state
    for other in around.state:
        if np.isfinite(other):
            low, high = min(low, other), max(high, other)
    return low, high


def _popovici(cell: Any, around: Any, flat: Any) -> None:
    low, high = _extremes(cell, around)
    narrow = type(flat)
    is_edge = max(narrow(high - cell.state), narrow(cell.state - low)) > flat
    if not (is_edge and np.isfinite(cell.state)):
        cell.state = 0


def _wongthanavasu(cell: Any, around: Any) -> None:
    low, high = _extremes(cell, around)
    narrow = type(low)
    cell.state = min(cell.state, narrow(high - low)) if np.isfinite(cell.state) else narrow(0)


def _contrast(cell: Any, around: Any) -> None:
    low, high = _extremes(cell, around)
    narrow = type(low)
    contrast = max(narrow(high - cell.state), narrow(cell.state - low))
    cell.state = contrast if np.isfinite(cell.state) else narrow(0)


EDGE_RULES = {
    "popovici": Automaton(_popovici, neighbourhood="von_neumann"),
    "wongthanavasu": Automaton(_wongthanavasu, neighbourhood="von_neumann"),
}
_CONTRAST = Automaton(_contrast, neighbourhood="von_neumann")
