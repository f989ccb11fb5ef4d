"""Gaussian blur."""

from math import ceil, prod
from typing import Annotated

import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Local
from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.core import PIXELS, ColourImage, method
from napari_micrograph.core.kernel import kernel

_COMPILED_TYPES = (np.uint8, np.uint16)
_PAIRS = 4


def gaussian_radius(sigma: float) -> int:
    return ceil(4 * sigma)


@method(title="Gaussian blur", menu="smoothing", chunks=Local(lambda s: gaussian_radius(s.sigma)))
def gaussian(
    image: ColourImage, /, *, sigma: Annotated[float, Interval(gt=0, le=250), PIXELS] = 1.0
) -> ColourImage:
    """Smooth away noise and fine detail.

    Borders reflect. Pixels that are NaN or infinite are left out of the mean and come out as NaN.

    Parameters
    ----------
    image
        The image to smooth. Colour channels are smoothed one by one.
    sigma
        The standard deviation of the Gaussian. Detail smaller than about twice this is lost.

    Returns
    -------
    blurred
        The smoothed image, as float32 in the input's units.

    Examples
    --------
    >>> spike = np.zeros((9, 9))
    >>> spike[4, 4] = 100
    >>> round(float(mg.gaussian(spike, sigma=1).max()))
    16
    """
    if image.dtype.kind != "f" or (valid := np.isfinite(image)).all():
        return _blur(image, sigma)
    total, weight = _blur(np.where(valid, image, 0), sigma), _blur(valid, sigma)
    return np.divide(total, weight, out=np.full_like(total, np.nan), where=valid)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """OpenCV's filter takes twice as long when its result is float."""
    weights = np.exp(-0.5 * (np.arange(gaussian_radius(sigma) + 1) / sigma) ** 2)
    weights /= 2 * weights.sum() - weights[0]
    weights = np.pad(weights, (0, -(len(weights) - 1) % _PAIRS)).astype(np.float32)
    rows = as_block(image if image.dtype in _COMPILED_TYPES else image.astype(np.float32))
    blurred = np.empty(image.shape, np.float32)
    flat = (len(image), -1)
    _fill_blurred(rows.reshape(flat), weights, prod(image.shape[2:]), blurred.reshape(flat))
    return blurred


@kernel
def _fill_blurred(rows: np.ndarray, weights: np.ndarray, channels: int, out: np.ndarray) -> None:
    """Blur down into one line, then along it. `weights` start at the centre."""
    height, length = rows.shape
    radius = len(weights) - 1
    margin = radius * channels
    line = np.empty(length + 2 * margin, np.float32)
    middle = line[margin : margin + length]
    row_starts = _mirrored(height, radius) * length
    column_starts = _mirrored(length // channels, radius) * channels
    shifts = np.arange(2 * radius + 1) * channels
    for y in range(height):
        _weighted_sum(rows.ravel(), row_starts[y:], weights, middle)
        for x in range(radius):
            for c in range(channels):
                line[x * channels + c] = middle[column_starts[x] + c]
                line[c - (x + 1) * channels] = middle[column_starts[-1 - x] + c]
        _weighted_sum(line, shifts, weights, out[y])


@kernel
def _mirrored(size: int, margin: int) -> np.ndarray:
    index = np.arange(-margin, size + margin) % (2 * size)
    return np.minimum(index, 2 * size - 1 - index)


@kernel
def _weighted_sum(
    values: np.ndarray, starts: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    """Sum the lines that begin at `starts`, four symmetric pairs per sweep."""
    r, f = len(weights) - 1, np.float32
    centre, weight = values[starts[r] :], weights[0]
    for x in range(len(out)):
        out[x] = weight * f(centre[x])
    for k in range(1, r, _PAIRS):
        a0, b0, w0 = values[starts[r - k] :], values[starts[r + k] :], weights[k]
        a1, b1, w1 = values[starts[r - k - 1] :], values[starts[r + k + 1] :], weights[k + 1]
        a2, b2, w2 = values[starts[r - k - 2] :], values[starts[r + k + 2] :], weights[k + 2]
        a3, b3, w3 = values[starts[r - k - 3] :], values[starts[r + k + 3] :], weights[k + 3]
        for x in range(len(out)):
            near = w0 * f(a0[x] + b0[x]) + w1 * f(a1[x] + b1[x])
            out[x] += near + (w2 * f(a2[x] + b2[x]) + w3 * f(a3[x] + b3[x]))
