"""What describes a pixel: brightness, colour, roughness and shape, each at several scales."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np

from napari_micrograph.chunks import run_threads
from napari_micrograph.pcc.blur import Blur, reach
from napari_micrograph.pcc.colours import is_valid

_TOP_LEVEL, _TOP_COLOUR_LEVEL = 5, 3
# For the detail between a level and the next, the levels at which its size is averaged.
_ROUGHNESS_POOLS = {0: (2, 3, 4), 1: (3, 4), 2: (4, 5), 3: (5,)}
_LEAST_ROUGHNESS, _LEAST_SLOPE = 0.01, 0.001

FEATURE_REACH = reach(max(_ROUGHNESS_POOLS) + 1) + reach(_TOP_LEVEL)


def feature_planes(
    planes: np.ndarray, plane_names: Sequence[str], wanted: Collection[str] | None = None
) -> dict[str, np.ndarray]:
    """The features by name: all, or those `wanted`. None tells directions apart."""
    valid = is_valid(planes)
    blur, planes = Blur(valid), np.where(valid, planes, 0)
    means = blur.pyramid(planes[0], _TOP_LEVEL)
    groups: list[tuple[list[str], Callable[[], Sequence[np.ndarray]]]] = [
        (_names(plane_names[0], range(_TOP_LEVEL + 1)), lambda: means)
    ]
    for name, plane in zip(plane_names[1:], planes[1:], strict=True):
        names = _names(name, range(_TOP_COLOUR_LEVEL + 1))
        groups.append((names, partial(blur.pyramid, plane, _TOP_COLOUR_LEVEL)))
    for level, pools in _ROUGHNESS_POOLS.items():
        names = _names(f"{2**level} px roughness", pools)
        groups.append((names, partial(_roughness, blur, means, level)))
    for level in (1, 2, 3):
        names = [_name(kind, level) for kind in ("spot", "slope", "valley", "ridge")]
        groups.append((names, partial(_shape, means, level)))
    for level in (1, 2):
        groups.append(([_name("alignment", level)], partial(_alignment, blur, means, level)))

    groups = [group for group in groups if wanted is None or set(group[0]) & set(wanted)]
    results = run_threads(lambda group: dict(zip(group[0], group[1](), strict=True)), groups)
    found = {name: plane for result in results for name, plane in result.items()}
    return found if wanted is None else {name: found[name] for name in wanted}


def feature_scale(name: str) -> int:
    """The σ in a feature's name, in pixels; 0 for a plain pixel value."""
    return int(name.partition(" σ")[2] or 0)


def _name(kind: str, level: int) -> str:
    return f"{kind} σ{2 ** (level - 1)}" if level else kind


def _names(kind: str, levels: Sequence[int]) -> list[str]:
    return [_name(kind, level) for level in levels]


def _roughness(blur: Blur, means: list[np.ndarray], level: int) -> list[np.ndarray]:
    pools = _ROUGHNESS_POOLS[level]
    pooled = blur.pyramid(np.abs(means[level] - means[level + 1]), max(pools))
    return [np.log(pooled[pool] + _LEAST_ROUGHNESS) for pool in pools]


def _shape(means: list[np.ndarray], level: int) -> list[np.ndarray]:
    """The band-pass value, the gradient's size and the Hessian's two eigenvalues."""
    at, centre = _neighbours(means, level), means[level]
    down, across = at(1, 0) + at(-1, 0) - 2 * centre, at(0, 1) + at(0, -1) - 2 * centre
    twist = (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) / 4
    bend, stretch = (down + across) / 2, _length((down - across) / 2, twist)
    slope = _length(at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1))
    return [centre - means[level + 1], slope, bend + stretch, bend - stretch]


def _alignment(blur: Blur, means: list[np.ndarray], level: int) -> list[np.ndarray]:
    """The structure tensor's coherence: 1 on stripes of any direction, 0 on noise."""
    at = _neighbours(means, level)
    dy, dx = at(1, 0) - at(-1, 0), at(0, 1) - at(0, -1)
    terms = (dx * dx - dy * dy, 2 * dx * dy, dx * dx + dy * dy)
    cosine, sine, energy = (blur.pyramid(term, level + 2)[-1] for term in terms)
    return [_length(cosine, sine) / (energy + _LEAST_SLOPE)]


def _neighbours(means: list[np.ndarray], level: int) -> Callable[[int, int], np.ndarray]:
    """A function that gives the level shifted by steps of its own σ."""
    step, (height, width) = 2 ** (level - 1), means[level].shape
    padded = np.pad(means[level], step, "edge")
    return lambda y, x: padded[(1 + y) * step :, (1 + x) * step :][:height, :width]


def _length(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.sqrt(a * a + b * b)  # np.hypot takes ten times as long
