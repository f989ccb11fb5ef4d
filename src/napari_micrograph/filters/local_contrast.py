"""The mean of a window against that of the ring around it."""

from typing import Annotated, Literal

import cv2
import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Local
from napari_micrograph.core import PIXELS, Image, InputError, Settings, method
from napari_micrograph.core.intensities import as_float32


def _halo(settings: Settings) -> int:
    if settings.outer // 2 <= settings.inner // 2:
        raise InputError(
            f"outer={settings.outer} leaves no ring around inner={settings.inner}. "
            "Make outer about three times as wide as the objects."
        )
    return settings.outer // 2


@method(title="Local contrast", menu="smoothing", chunks=Local(_halo))
def local_contrast(
    image: Image,
    /,
    *,
    inner: Annotated[int, Interval(ge=1, le=999), PIXELS] = 5,
    outer: Annotated[int, Interval(ge=3, le=1001), PIXELS] = 41,
    objects: Literal["bright", "dark"] = "bright",
) -> Image:
    """Compare each spot with its surroundings, so that one threshold fits uneven lighting.

    Both windows are square, and an even width is rounded up. Borders reflect.

    Parameters
    ----------
    image
        An image of objects on an uneven background.
    inner
        The width of the inner window: less than that of the smallest object.
    outer
        The width of the outer window: two to three times that of an object.
    objects
        Whether bright or dark objects come out positive.

    Returns
    -------
    contrast
        The inner window's mean less the ring's, as float32 in the input's units. Pixels that are
        NaN or infinite count in neither and come out as NaN.

    References
    ----------
    B. Roysam, Cell and Tissue Image Analysis, lecture 9 (RPI).

    Examples
    --------
    >>> ramp = np.tile(np.arange(32.0), (32, 1))
    >>> ramp[15:18, 15:18] -= 7
    >>> float(mg.local_contrast(ramp, inner=3, outer=9, objects="dark")[16, 16])
    7.0
    """
    inner, outer = inner | 1, outer | 1
    valid = np.isfinite(image)
    counts: list = [inner**2, outer**2]
    if not valid.all():
        image = np.where(valid, image, 0)
        counts = [_window_sums(valid, width) for width in (inner, outer)]
    centre, whole = (_window_sums(image, width) for width in (inner, outer))
    with np.errstate(divide="ignore", invalid="ignore"):
        contrast = centre / counts[0] - (whole - centre) / (counts[1] - counts[0])
    contrast[counts[0] == counts[1]] = 0  # nothing to compare with
    contrast[~valid] = np.nan
    return as_float32(contrast if objects == "bright" else -contrast)


def _window_sums(image: np.ndarray, width: int) -> np.ndarray:
    source = image if image.dtype == np.uint8 else image.astype(float)
    return cv2.boxFilter(
        source, cv2.CV_64F, (width, width), normalize=False, borderType=cv2.BORDER_REFLECT
    )
