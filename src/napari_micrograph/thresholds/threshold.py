"""One threshold for a whole image."""

from math import floor
from typing import Literal, NamedTuple

import numpy as np

from napari_micrograph.chunks import FitThenApply
from napari_micrograph.core import Fit, Image, Labels, Micrograph, Settings, method
from napari_micrograph.thresholds.histogram import Histogram, histogram
from napari_micrograph.thresholds.otsu import otsu_level


class SplitHistogram(NamedTuple):
    """What an estimated threshold rests on."""

    histogram: Histogram
    level: float


def _fit_level(image: Micrograph, settings: Settings) -> Fit:
    counts = histogram(image)
    level = otsu_level(counts)
    return Fit({"level": level}, SplitHistogram(counts, level))


@method(title="Threshold", menu="segment", chunks=FitThenApply(_fit_level))
def threshold(
    image: Image,
    /,
    *,
    method: Literal["otsu"] = "otsu",
    classes: Literal[2] = 2,
    level: float | None = None,
) -> Labels:
    """Split an evenly lit image into a dark and a bright class.

    A volume gets one threshold; each time frame and channel gets its own.

    Parameters
    ----------
    image
        The image to split.
    method
        How the level is estimated. Otsu's maximises the variance between the classes.
    classes
        The number of classes.
    level
        Pixels above this intensity belong to the bright class.

    Returns
    -------
    classes
        0 for the dark class and for pixels that are NaN or infinite, 1 for the bright class.

    References
    ----------
    B. Roysam, Cell and Tissue Image Analysis, lecture 9 (RPI).

    Examples
    --------
    >>> mg.threshold(np.array([[10, 12, 90, 95]]))
    array([[0, 0, 1, 1]], dtype=uint8)
    """
    assert level is not None
    if image.dtype.kind == "f":
        return ((image > np.float64(level)) & (image < np.inf)).view(np.uint8)
    return (image > floor(level)).view(np.uint8)  # a float would make NumPy convert the image
