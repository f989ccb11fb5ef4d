"""Convolution with any kernel."""

from typing import Annotated, Any

import cv2
import numpy as np
from annotated_types import Interval
from pydantic import BeforeValidator

from napari_micrograph.chunks import Local
from napari_micrograph.core import ColourImage, InputError, Settings, method
from napari_micrograph.filters.kernels import checked_kernel, kernel_weights

_MOST_REACH = 1000


def _halo(settings: Settings) -> int:
    reach = max(kernel_weights(settings.kernel).shape) // 2 * settings.iterations
    if reach > _MOST_REACH:
        raise InputError(
            f"This filter reaches over {reach:,} pixels, and the limit is {_MOST_REACH:,}. "
            "Use a smaller kernel or fewer iterations."
        )
    return reach


@method(title="Convolve with a kernel", menu="smoothing", chunks=Local(_halo))
def convolve(
    image: ColourImage,
    /,
    *,
    kernel: Annotated[Any, BeforeValidator(checked_kernel)] = "binomial",
    normalise: bool = False,
    iterations: Annotated[int, Interval(ge=1, le=100)] = 1,
) -> ColourImage:
    """Replace each pixel by a weighted sum of the pixels around it.

    This is a true convolution, so the kernel is flipped. Along an even side, its centre is the
    later of the two middle weights. Borders reflect. A kernel without negative weights leaves out
    pixels that are NaN or infinite, which come out as NaN; any other gives NaN where it meets one.

    Parameters
    ----------
    image
        The image to filter. Colour channels are filtered one by one.
    kernel
        Rows of weights, also as text such as ``1 2 1; 2 4 2; 1 2 1``, or a preset. To denoise:
        mean, mean_5, binomial, binomial_5. For gradients: sobel_x, prewitt_x, scharr_x and the same
        with y. For edges: laplace, laplace_8, laplace_of_gaussian, sharpen, emboss.
    normalise
        Divide the weights by their sum, so that the brightness stays the same.
    iterations
        How often the filter is applied to its own output.

    Returns
    -------
    filtered
        The result, as float32.

    References
    ----------
    S. Bosse, Image Feature Extraction and Marking (AFEML lecture, module C).

    Examples
    --------
    >>> mg.convolve(np.array([[0, 0, 1, 0, 0]]), kernel="1 2 3")
    array([[0., 1., 2., 3., 0.]], dtype=float32)
    """
    weights = kernel_weights(kernel)
    if normalise:
        if abs(weights.sum()) <= 1e-9 * np.abs(weights).sum():
            raise InputError("The kernel's weights add up to 0. Switch normalise off.")
        weights = weights / weights.sum()
    # Differences of wide integers and of doubles need the precision.
    result = image.astype(np.result_type(image, np.float32))
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(iterations):
            result = _convolved_where_known(result, weights)
        return result.astype(np.float32, copy=False)


def _convolved_where_known(image: np.ndarray, weights: np.ndarray) -> np.ndarray:
    known = np.isfinite(image)
    if known.all():
        return _convolved(image, weights)
    total = _convolved(np.where(known, image, 0), weights)
    used = weights != 0
    gaps = np.rint(_convolved((~known).astype(np.float32), used))
    if (weights < 0).any():
        return np.where(known & (gaps == 0), total, np.nan)
    weight = _convolved(known.astype(image.dtype), weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        rescaled = np.where(gaps > 0, total * (float(weights.sum()) / weight), total)
    return np.where(known & (gaps < max(used.sum(), 1)), rescaled, np.nan)


def _convolved(image: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """OpenCV correlates, so the kernel and its centre are flipped for it."""
    anchor = [(side - 1) // 2 for side in weights.shape[::-1]]
    flipped = weights[::-1, ::-1].astype(image.dtype)
    return cv2.filter2D(image, -1, flipped, anchor=anchor, borderType=cv2.BORDER_REFLECT)
