"""Gaussian blur."""

from functools import partial
from math import ceil, prod
from typing import Annotated

import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Local
from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.core import PIXELS, ColourImage, method
from napari_micrograph.core.intensities import as_float32
from napari_micrograph.core.kernel import kernel
from napari_micrograph.filters.gaps import blur_over_gaps

_COMPILED_TYPES = (np.uint8, np.uint16)
_PAIRS = 4
_LEAST_SIGMA = 0.01  # already no blur at all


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
    return smoothed(image, sigma)


def smoothed(block: np.ndarray, sigma: float, step: int = 1) -> np.ndarray:
    """`gaussian` of one block, equal to the last bit however the image is tiled. 0 is no blur.

    For a block that is already blurred by `step` pixels, weights that far apart do as well.
    """
    if not sigma:
        return block
    blur = partial(_blur, sigma, step)
    if block.dtype.kind != "f" or (known := np.isfinite(block)).all():
        return blur(block)
    blurred = blur_over_gaps(blur, block, known)
    blurred[~known] = np.nan
    return blurred


def _blur(sigma: float, step: int, image: np.ndarray) -> np.ndarray:
    """OpenCV's filter takes twice as long when its result is float."""
    places = np.arange(0, gaussian_radius(sigma) + 1, step)
    weights = np.exp(-0.5 * (places / max(sigma, _LEAST_SIGMA)) ** 2)
    weights /= 2 * weights.sum() - weights[0]
    weights = np.append(weights, [0] * (-(len(weights) - 1) % _PAIRS)).astype(np.float32)
    reach, channels = (len(weights) - 1) * step, prod(image.shape[2:])
    values = as_block(image if image.dtype in _COMPILED_TYPES else as_float32(image))
    taps = np.arange(0, 2 * reach + 1, step)
    row_starts = _mirrored(len(image), reach) * values[0].size
    columns = np.add.outer(_mirrored(image.shape[1], reach) * channels, range(channels)).ravel()
    shifts, line = taps * channels, np.empty(len(columns), np.float32)
    blurred = np.empty((len(image), values[0].size), np.float32)
    _fill_blurred(values.ravel(), weights, taps, row_starts, columns, shifts, line, blurred)
    return blurred.reshape(image.shape)


def _mirrored(size: int, margin: int) -> np.ndarray:
    index = np.arange(-margin, size + margin) % (2 * size)
    return np.minimum(index, 2 * size - 1 - index)


@kernel
def _fill_blurred(
    values: np.ndarray,
    weights: np.ndarray,
    taps: np.ndarray,
    row_starts: np.ndarray,
    columns: np.ndarray,
    shifts: np.ndarray,
    line: np.ndarray,
    out: np.ndarray,
) -> None:
    """Blur down into one line, whose places repeat the `columns`, and then along it."""
    margin = (len(line) - out.shape[1]) // 2
    middle = line[margin:-margin]
    starts = np.empty_like(taps)
    for y in range(len(out)):
        for k in range(len(taps)):
            starts[k] = row_starts[y + taps[k]]
        _weighted_sum(values, starts, weights, middle)
        for x in range(margin):
            line[x], line[-1 - x] = middle[columns[x]], middle[columns[-1 - x]]
        _weighted_sum(line, shifts, weights, out[y])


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
