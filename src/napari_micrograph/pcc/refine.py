"""From each class's score to labels whose outlines follow the image's edges."""

import numpy as np

from napari_micrograph.core.kernel import inline_kernel, kernel

_ROUNDS = 30
REFINE_REACH = _ROUNDS + 1
_STIFFNESS, _LEAST_LINK = 1.5, 0.05


def margins(scores: np.ndarray) -> np.ndarray:
    """How far each class is ahead of the best of the others."""
    return scores - best_rivals(scores)


def best_rivals(scores: np.ndarray) -> np.ndarray:
    """For each class, the highest score among the others."""
    if len(scores) == 2:
        return scores[::-1]
    first, second = np.maximum(scores[0], scores[1]), np.minimum(scores[0], scores[1])
    for score in scores[2:]:
        first, second = np.maximum(first, score), np.maximum(second, np.minimum(first, score))
    return np.where(scores == first, second, first)


def squared_steps(planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The change to the pixel below and to the one on the right; NaN if either is missing."""
    down, right = np.full((2, *planes.shape[1:]), np.nan, np.float32)
    down[:-1] = np.square(np.diff(planes, axis=1)).sum(axis=0)
    right[:, :-1] = np.square(np.diff(planes, axis=2)).sum(axis=0)
    return down, right


def mean_step(down: np.ndarray, right: np.ndarray) -> float:
    """The mean of the steps that exist; never quite 0."""
    steps = np.concatenate([down[~np.isnan(down)], right[~np.isnan(right)]])
    return max(float(steps.sum()) / max(len(steps), 1), 1e-12)


def refined(leads: np.ndarray, planes: np.ndarray, edge_size: float, strength: float) -> np.ndarray:
    """Flatten each class's margin by total variation, with weak links across the image's edges.

    With two classes, the sign of the result tends to the minimum cut.
    """
    if not strength:
        return leads
    down, right = (
        np.fmax(_STIFFNESS * strength * (np.exp(step / (-2 * edge_size)) + _LEAST_LINK), 0)
        for step in squared_steps(planes)
    )
    if len(leads) == 2:
        first = _flattened(np.ascontiguousarray(leads[0]), down, right)
        return np.stack([first, -first])
    return np.stack([_flattened(np.ascontiguousarray(lead), down, right) for lead in leads])


@kernel
def _flattened(values: np.ndarray, down: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Beck and Teboulle's fast gradient projection: each link carries a flow up to its capacity."""
    height, width = values.shape
    out = values.copy()
    flows = np.zeros((2, height + 1, width + 1), np.float32)
    ahead = np.zeros_like(flows)  # the flows, extrapolated by their momentum
    for done in range(_ROUNDS):
        momentum = np.float32(done / (done + 3))
        for y in range(height):
            row, below = out[y], out[min(y + 1, height - 1)]
            _push(row, below, down[y], momentum, flows[0, y + 1], ahead[0, y + 1])
            _push(row, row[1:], right[y], momentum, flows[1, y, 1:], ahead[1, y, 1:])
            given, upper, lower = values[y], ahead[0, y], ahead[0, y + 1]
            before, after = ahead[1, y], ahead[1, y, 1:]
            for x in range(width):
                row[x] = given[x] + (lower[x] - upper[x]) + (after[x] - before[x])
    return out


@inline_kernel
def _push(
    here: np.ndarray,
    there: np.ndarray,
    capacity: np.ndarray,
    momentum: np.float32,
    flows: np.ndarray,
    ahead: np.ndarray,
) -> None:
    for x in range(len(there)):
        flow = ahead[x] + np.float32(0.125) * (there[x] - here[x])
        flow = min(max(flow, -capacity[x]), capacity[x])
        ahead[x] = flow + momentum * (flow - flows[x])
        flows[x] = flow
