"""White and black top-hats."""

from collections.abc import Callable
from typing import Annotated, Literal

import cv2
import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Local
from napari_micrograph.core import PIXELS, Image, method
from napari_micrograph.core.intensities import as_float32


@method(title="Top-hat", menu="smoothing", chunks=Local(lambda s: 2 * s.radius))
def top_hat(
    image: Image,
    /,
    *,
    radius: Annotated[int, Interval(ge=1, le=250), PIXELS] = 15,
    objects: Literal["bright", "dark"] = "bright",
    shape: Literal["disc", "square"] = "disc",
) -> Image:
    """Keep what is too narrow to hold a disc, and remove the background under it.

    Parameters
    ----------
    image
        An image of objects on an uneven background. Blur a noisy one first.
    radius
        The disc's radius: larger than that of the widest object.
    objects
        Bright gives the white top-hat (the image less its opening), dark the black one (the
        closing less the image).
    shape
        The disc is scikit-image's 16-sided approximation. A square is faster.

    Returns
    -------
    top_hat
        Each pixel's height over the background, as float32 in the input's units. Pixels that are
        NaN or infinite are left out and come out as NaN.

    References
    ----------
    B. Roysam, Cell and Tissue Image Analysis, lecture 9 (RPI).

    Examples
    --------
    >>> ramp = np.tile(np.arange(32.0), (32, 1))
    >>> ramp[16, 16] += 7
    >>> float(mg.top_hat(ramp, radius=3, shape="square")[16, 16])
    7.0
    """
    from skimage.morphology import disk  # slow to import

    square = [(np.ones((3, 3), np.uint8), radius)]
    steps = disk(radius, decomposition="sequence") if shape == "disc" else square
    values = image.astype(np.result_type(image, np.float32)) * (1 if objects == "bright" else -1)
    valid = np.isfinite(values)

    def sweep(operation: Callable[..., np.ndarray], plane: np.ndarray, blank: float) -> np.ndarray:
        plane = np.pad(np.where(valid, plane, blank), radius, constant_values=blank)
        for footprint, repeats in steps:
            plane = operation(plane, footprint, iterations=repeats)
        return plane[radius:-radius, radius:-radius]

    opened = sweep(cv2.dilate, sweep(cv2.erode, values, np.inf), -np.inf)
    return as_float32(np.subtract(values, opened, out=np.full_like(values, np.nan), where=valid))
