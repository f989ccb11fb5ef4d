"""Edge detection by cellular automata."""

from math import ceil
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import FitThenApply, sample_windows
from napari_micrograph.core import Fit, Image, Micrograph, Settings, method
from napari_micrograph.core.kernel import inline_kernel, kernel
from napari_micrograph.thresholds.histogram import histogram
from napari_micrograph.thresholds.otsu import otsu_level

Rule = Literal["popovici", "wongthanavasu"]


def _fit_delta(image: Micrograph, settings: Settings) -> Fit:
    if settings.rule == "wongthanavasu" and not settings.marks:
        return Fit({})
    windows = sample_windows(image, side=512, count=9)
    contrast = np.concatenate([_response(w, settings.rule)[np.isfinite(w)] for w in windows])
    if not contrast.any():
        return Fit({"delta": 1.0})
    # Where edges are rare, Otsu's level falls inside the noise, which the median measures.
    level = max(otsu_level(histogram(Micrograph(contrast[None]))), 2.5 * np.median(contrast))
    above = contrast[contrast > level]
    return Fit({"delta": float(above.min() if above.size else level)})


@method(
    title="Cellular automaton edges",
    menu="filter",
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
        return _reaches(_response(image, rule), delta)
    for _ in range(steps):
        response = _response(image, rule)
        if rule == "wongthanavasu":
            image = response.astype(image.dtype, copy=False)
        elif image.dtype.kind == "f":
            image = np.where(_reaches(response, delta), image, 0)
        else:
            image = image * _reaches(response, delta)
    return image


def _reaches(response: np.ndarray, delta: Any) -> np.ndarray:
    return response >= (np.float64(delta) if response.dtype.kind == "f" else ceil(delta))


def _response(image: np.ndarray, rule: Rule) -> np.ndarray:
    """Popovici's greatest difference to a neighbour, or Wongthanavasu's next state."""
    cells = image.view(np.uint8) if image.dtype == bool else image
    # A difference of two integers always fits the unsigned type of their size.
    unsigned = rule == "popovici" and cells.dtype.kind == "i"
    response = np.empty(cells.shape, f"u{cells.itemsize}" if unsigned else cells.dtype)
    _fill_response(cells, rule == "popovici", response)
    return response


@kernel
def _fill_response(cells: np.ndarray, popovici: bool, response: np.ndarray) -> None:
    height, width = cells.shape
    row = np.empty(width + 2, cells.dtype)
    for y in range(height):
        above, middle, below = cells[max(y - 1, 0)], cells[y], cells[min(y + 1, height - 1)]
        for x in range(width):
            row[x + 1] = middle[x]
        row[0], row[-1] = row[1], row[-2]
        out = response[y]
        for x in range(width):
            state = row[x + 1]
            a, b = _or_own(above[x], state), _or_own(below[x], state)
            c, d = _or_own(row[x], state), _or_own(row[x + 2], state)
            low, high = min(state, a, b, c, d), max(state, a, b, c, d)
            if not np.isfinite(state):
                out[x] = 0
            elif popovici:
                out[x] = max(out.dtype.type(high - state), out.dtype.type(state - low))
            else:
                out[x] = min(state, high - low)


@inline_kernel
def _or_own(neighbour: float, state: float) -> float:
    return neighbour if np.isfinite(neighbour) else state
