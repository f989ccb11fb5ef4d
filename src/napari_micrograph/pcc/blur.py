"""Smoothing at doubling scales, at one cost for any scale (the à trous B-spline)."""

from functools import partial

import numpy as np

from napari_micrograph.core.kernel import inline_kernel, kernel
from napari_micrograph.filters.gaps import blur_over_gaps


class Blur:
    """Smooths the planes of one block. Pixels that are not `valid` count in no mean."""

    def __init__(self, valid: np.ndarray) -> None:
        self._valid = None if valid.all() else valid

    def __call__(self, plane: np.ndarray, level: int = 0) -> np.ndarray:
        """Raise `plane` from `level` to the next, whose σ is about 2**level pixels."""
        spline = partial(_spline, step=2**level)
        return spline(plane) if self._valid is None else blur_over_gaps(spline, plane, self._valid)

    def pyramid(self, plane: np.ndarray, top: int) -> list[np.ndarray]:
        """`plane`, and its levels 1 to `top`."""
        levels = [plane]
        for level in range(top):
            levels.append(self(levels[-1], level))
        return levels


def reach(level: int) -> int:
    """How many pixels away the farthest input of a pyramid's `level` lies."""
    return 2 * (2**level - 1)


@kernel
def _spline(plane: np.ndarray, step: int) -> np.ndarray:
    height, width = plane.shape
    out = np.empty((height, width), np.float32)
    line = np.empty(width + 4 * step, np.float32)
    middle = line[2 * step : 2 * step + width]
    for y in range(height):
        above, below = plane[max(y - step, 0)], plane[min(y + step, height - 1)]
        top, bottom = plane[max(y - 2 * step, 0)], plane[min(y + 2 * step, height - 1)]
        _mix(top, above, plane[y], below, bottom, middle)
        for x in range(2 * step):
            line[x], line[-1 - x] = middle[0], middle[-1]
        _mix(line, line[step:], middle, line[3 * step :], line[4 * step :], out[y])
    return out


@inline_kernel
def _mix(
    a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, e: np.ndarray, out: np.ndarray
) -> None:
    f = np.float32
    for x in range(len(out)):
        out[x] = (a[x] + e[x] + f(4) * (b[x] + d[x]) + f(6) * c[x]) * f(1 / 16)
