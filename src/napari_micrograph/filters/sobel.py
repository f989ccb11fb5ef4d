"""The Sobel gradient magnitude."""

import numpy as np

from napari_micrograph.chunks import Local
from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.core import Image, method
from napari_micrograph.core.intensities import finite_range
from napari_micrograph.core.kernel import kernel


@method(title="Sobel edges", menu="edges", chunks=Local(lambda s: 1))
def sobel(image: Image, /) -> Image:
    """Show edges as the strength of the intensity gradient.

    This is ``sqrt(gx² + gy²)`` with the rows (1 0 −1), (2 0 −2), (1 0 −1) and their transpose, not
    scaled. Borders reflect. The result is NaN at and beside pixels that are NaN or infinite.

    Parameters
    ----------
    image
        The image whose edges to find.

    Returns
    -------
    gradient
        The magnitude, as float32 in the input's units.

    References
    ----------
    S. Bosse, Image Feature Extraction and Marking (AFEML lecture, module C), after Sobel.

    Examples
    --------
    >>> mg.sobel(np.array([[0, 0, 10, 10]]))
    array([[ 0., 40., 40.,  0.]], dtype=float32)
    """
    # Sums of wide integers and of doubles need the precision; all else is faster without it.
    columns = np.empty((2, image.shape[1] + 2), np.result_type(image, np.float32))
    magnitude = np.empty(image.shape, np.float32)
    scale = _safe_scale(image) if image.dtype == np.float32 else 1
    _fill_magnitude(as_block(image if scale == 1 else image * scale), *columns, magnitude)
    with np.errstate(over="ignore"):
        return magnitude if scale == 1 else magnitude / scale


def _safe_scale(image: np.ndarray) -> float:
    """A power of two that keeps squares within float32, and so changes no digit."""
    size = max(map(abs, finite_range([image[::8]]) or [0]))
    return 2.0**-64 if size > 1e18 else 2.0**64 if 0 < size < 1e-9 else 1


@kernel
def _fill_magnitude(
    image: np.ndarray, smooth: np.ndarray, slope: np.ndarray, magnitude: np.ndarray
) -> None:
    height, width = image.shape
    number = smooth.dtype.type
    for y in range(height):
        above, row, below = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
        for x in range(width):
            top, middle, bottom = number(above[x]), number(row[x]), number(below[x])
            smooth[x + 1] = top + middle + middle + bottom
            slope[x + 1] = top - bottom
        for line in (smooth, slope):
            line[0], line[-1] = line[1], line[-2]
        out = magnitude[y]
        for x in range(width):
            gx = smooth[x] - smooth[x + 2]
            gy = slope[x] + slope[x + 1] + slope[x + 1] + slope[x + 2]
            length = np.sqrt(gx * gx + gy * gy)
            # The two differences are 0, or NaN if a pixel involved is not finite.
            out[x] = length + (length - length) + (smooth[x + 1] - smooth[x + 1])
