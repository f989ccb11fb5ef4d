"""Gaussian blur."""

from math import ceil
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Local
from napari_micrograph.core import PIXELS, ColourImage, method

_OPENCV_TYPES = (np.uint8, np.uint16, np.int16, np.float32)


def gaussian_radius(sigma: float) -> int:
    return ceil(4 * sigma)


@method(title="Gaussian blur", menu="filter", chunks=Local(lambda s: gaussian_radius(s.sigma)))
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
    image
        The smoothed image, as float32 in the input's units.

    Examples
    --------
    >>> spike = np.zeros((9, 9))
    >>> spike[4, 4] = 100
    >>> round(float(mg.gaussian(spike, sigma=1).max()))
    16
    """
    if image.dtype not in _OPENCV_TYPES:
        image = image.astype(np.float32)
    if image.dtype.kind != "f" or (valid := np.isfinite(image)).all():
        return _blur(image, sigma)
    total, weight = _blur(np.where(valid, image, 0), sigma), _blur(valid.view(np.uint8), sigma)
    return np.divide(total, weight, out=np.full_like(total, np.nan), where=valid)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    weights = cv2.getGaussianKernel(2 * gaussian_radius(sigma) + 1, sigma, cv2.CV_32F)
    return cv2.sepFilter2D(image, cv2.CV_32F, weights, weights, borderType=cv2.BORDER_REFLECT)
