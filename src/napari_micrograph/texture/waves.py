"""The period and direction of stripes in each cell of an image."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.chunks import run_threads
from napari_micrograph.core.kernel import kernel
from napari_micrograph.texture.gabor import (
    DIRECTIONS,
    HALVING_SIGMA,
    detail_pyramid,
    gabor_responses,
)
from napari_micrograph.texture.planes import blur, padded, rescaled

CELL = 4
_LEVELS = 6
# A level of the pyramid and a frequency on it: periods from 2.8 pixels up, in half octaves.
_BANDS = [(0, 2**-1.5), *((level, f) for level in range(_LEVELS) for f in (2**-2, 2**-2.5))]
_OCTAVE = 2  # bands
_LONGEST = 64


class Waves(NamedTuple):
    """Arrays with a row and a column per cell."""

    down: np.ndarray  # cycles per pixel
    across: np.ndarray
    strength: np.ndarray  # the part of the amplitude that no edge, line or noise would have
    amplitude: np.ndarray

    @property
    def period(self) -> np.ndarray:
        return 1 / np.maximum(np.hypot(self.down, self.across), 0.5 / _LONGEST)

    @property
    def heading(self) -> np.ndarray:
        """Twice the stripes' angle as a complex unit, since a half turn leaves stripes alone."""
        return np.exp(2j * np.arctan2(self.across, self.down))

    @property
    def clarity(self) -> np.ndarray:
        """Near 1 for regular stripes, and near 0 for anything else."""
        return self.strength / (self.amplitude + 1e-6)


class _Response(NamedTuple):
    pooled: np.ndarray  # the amplitude and the complex steps, blurred
    amplitude: np.ndarray


def local_waves(pixels: np.ndarray) -> Waves:
    """Find each cell's best Gabor filter, and read the wave from the slope of its phase.

    The slope does not depend on the filter's own frequency, so a coarse bank is still exact.
    """
    details = detail_pyramid(padded(pixels, 2 ** (_LEVELS - 1)), _LEVELS)
    rows, columns = (slice(-(-side // CELL)) for side in pixels.shape)
    bands = run_threads(lambda band: _band(details[band[0]], *band), _BANDS)

    def on_cells(values: np.ndarray, band: int) -> np.ndarray:
        cells = rescaled(values, max(1, 2 ** _BANDS[band][0] / CELL))[rows, columns]
        return np.ascontiguousarray(cells)

    best = np.zeros((7, rows.stop, columns.stop), np.float32)
    best[-1] = 1
    for band, (level, frequency) in enumerate(_BANDS[:-_OCTAVE]):
        if 2**level / frequency > min(_LONGEST, max(pixels.shape) / 2):
            break
        for turn, response in enumerate(bands[band]):
            crosswise = on_cells(bands[band][turn - DIRECTIONS // 2].pooled[..., 0], band)
            lower = on_cells(bands[band + _OCTAVE][turn].amplitude, band + _OCTAVE)
            _keep_stronger(on_cells(response.pooled, band), crosswise, lower, level, best)
    down, across = (np.arctan2(best[k + 1], best[k]) / (2 * np.pi * best[-1]) for k in (1, 3))
    return Waves(down, across, best[5], best[0])


@kernel
def _keep_stronger(
    pooled: np.ndarray, crosswise: np.ndarray, lower: np.ndarray, level: int, best: np.ndarray
) -> None:
    """The planes of `best` are the five of `pooled`, the strength, and the length of a step."""
    for y in range(pooled.shape[0]):
        for x in range(pooled.shape[1]):
            # Noise is as strong crosswise. Edges, lines and overtones are as strong an octave down.
            strength = pooled[y, x, 0] - max(crosswise[y, x], lower[y, x])
            if strength > best[5, y, x]:
                for k in range(5):
                    best[k, y, x] = pooled[y, x, k]
                best[5, y, x], best[6, y, x] = strength, 2**level


def _band(detail: np.ndarray, level: int, frequency: float) -> list[_Response]:
    """The response in each direction."""
    shrink = min(1, 2**level / CELL)
    pyramid_blur = (HALVING_SIGMA**2 + 0.25) * (1 - 4.0**-level) / 3  # a variance
    gain = np.float32(np.exp(2 * np.pi**2 * frequency**2 * pyramid_blur))

    def summarise(real: np.ndarray, imaginary: np.ndarray) -> _Response:
        means = _cell_means(real, imaginary, round(1 / shrink))
        means[..., 0] *= gain
        return _Response(blur(means, shrink / frequency), means[..., 0].copy())

    return gabor_responses(detail, frequency, summarise)


@kernel
def _cell_means(real: np.ndarray, imaginary: np.ndarray, side: int) -> np.ndarray:
    """Over squares of `side` pixels: the amplitude, and the complex steps down and across."""
    height, width = real.shape
    means = np.empty((height // side, width // side, 5), np.float32)
    sums = np.empty((5, width), np.float32)
    for row in range(len(means)):
        sums[:] = 0
        for y in range(row * side, (row + 1) * side):
            a, b, amplitude = real[y], imaginary[y], sums[0]
            for x in range(width):
                amplitude[x] += np.sqrt(a[x] * a[x] + b[x] * b[x])
            if y + 1 < height:
                _add_steps(a, b, real[y + 1], imaginary[y + 1], sums[1], sums[2])
            _add_steps(a, b, a[1:], b[1:], sums[3], sums[4])
        for k in range(5):
            for column in range(width // side):
                total = np.float32(0)
                for x in range(column * side, (column + 1) * side):
                    total += sums[k, np.uint64(x)]
                means[row, column, k] = total / np.float32(side * side)
    return means


@kernel
def _add_steps(
    a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray, real: np.ndarray, turn: np.ndarray
) -> None:
    """Add (c + id)(a − ib) to the sums of the real and imaginary parts."""
    for x in range(len(c)):
        real[x] += c[x] * a[x] + d[x] * b[x]
        turn[x] += d[x] * a[x] - c[x] * b[x]
