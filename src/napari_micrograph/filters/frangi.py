"""Frangi's ridge filter."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from annotated_types import Interval, Len
from pydantic import BeforeValidator

from napari_micrograph.chunks import FitThenApply, run_threads
from napari_micrograph.core import Fit, Image, Micrograph, Settings, method
from napari_micrograph.core.intensities import check_magnitude, finite_range
from napari_micrograph.filters.gaussian import gaussian_radius, smoothed
from napari_micrograph.filters.hot_pixels import typical_windows

Sigmas = Annotated[
    Sequence[Annotated[float, Interval(gt=0, le=100)]],
    Len(1, 32),
    BeforeValidator(lambda sigmas: np.ravel(sigmas).tolist()),
]

# Five points, because three would weaken the thinnest ridges by a tenth.
_SLOPE = np.array([1, -8, 0, 8, -1], np.float32) / 12
_CURVATURE = np.array([-1, 16, -30, 16, -1], np.float32) / 12
_SAME = np.ones(1, np.float32)
_ROUNDING = 1e-5  # a generous bound on float32's relative error in a second derivative


def _fit(image: Micrograph, settings: Settings) -> Fit:
    windows = typical_windows(image, side=512, count=9)
    check_magnitude(*finite_range(windows) or (0, 0))
    summaries = np.array(run_threads(partial(_summarise, settings.sigmas), windows))
    values: dict[str, Any] = {}
    if settings.ridges is None:
        values["ridges"] = "bright" if summaries[:, 0].sum() < 0 else "dark"
    if settings.gamma is None:
        values["gamma"] = float(summaries[:, 1].max()) / 2
    return Fit(values)


def _summarise(sigmas: Sequence[float], window: np.ndarray) -> tuple[float, float]:
    """The skew of the curvature, which is positive for dark ridges, and its greatest norm."""
    skew, greatest, window = 0.0, 0.0, _centred(window)
    size = max(map(abs, finite_range([window]) or [0])) or 1.0
    for sigma in sigmas:
        mean, spread = (part[::2, ::2].astype(float) for part in _eigenvalues(window, sigma, size))
        skew += np.nansum(mean * spread**2)
        greatest = np.nanmax(2 * (mean**2 + spread**2), initial=greatest)
    return skew * size**3, size * max(np.sqrt(greatest), _ROUNDING * max(sigmas) ** 2)


@method(
    title="Frangi ridges",
    menu="edges",
    essential=("sigmas", "ridges"),
    chunks=FitThenApply(_fit, halo=lambda s: gaussian_radius(max(s.sigmas)) + 2),
)
def frangi(
    image: Image,
    /,
    *,
    sigmas: Sigmas = (1, 2, 4),
    ridges: Literal["bright", "dark"] | None = None,
    beta: Annotated[float, Interval(ge=1e-3, le=1e3)] = 0.5,
    gamma: Annotated[float, Interval(gt=0)] | None = None,
) -> Image:
    """Bring out lines such as cracks, grain boundaries, lamellae and fibres.

    A pixel scores high if the image curves strongly across it and little along it. As in Frangi's
    paper, the curvature is multiplied by sigma², so that thin and wide lines score alike. Borders
    reflect. The result is NaN within two pixels of one that is NaN or infinite.

    Parameters
    ----------
    image
        The image whose ridges to find. A volume is filtered plane by plane.
    sigmas
        The scales to try, in pixels: each about half the width of the lines that it finds.
    ridges
        Whether the lines are brighter or darker than their surroundings. By default, the kind that
        stands out more.
    beta
        Lower values suppress round blobs more.
    gamma
        Lines whose curvature is well below this, in the image's units, score low. By default, half
        of the greatest curvature.

    Returns
    -------
    ridges
        The best score over the scales, from 0 to 1, as float32.

    References
    ----------
    M. Vazquez, A Consistent Density-Based Clustering Algorithm and its Application to
    Microstructure Image Segmentation (ICERM), after Frangi.

    Examples
    --------
    >>> crack = np.full((21, 21), 200)
    >>> crack[:, 10] = 50
    >>> mg.frangi(crack)[10, [0, 10]].round(2)
    array([0.  , 0.86], dtype=float32)
    """
    assert gamma is not None
    best, image = np.zeros(image.shape, np.float32), _centred(image)
    for sigma in sigmas:
        mean, spread = _eigenvalues(image, sigma, gamma if ridges == "dark" else -gamma)
        # Where the mean is positive, so is the greater eigenvalue, which is the one across.
        with np.errstate(over="ignore", invalid="ignore"):  # beside a pixel far beyond gamma
            across, along = np.abs(mean) + spread + np.float32(1e-20), np.abs(mean) - spread
            line_like = np.exp((along / across) ** 2 * np.float32(-0.5 / beta**2))
            strong = 1 - np.exp(-(mean**2 + spread**2))
        np.maximum(best, line_like * strong * (mean > 0), out=best)
    return best


def _centred(image: np.ndarray) -> np.ndarray:
    """Curvature does not depend on an offset, but its rounding does."""
    if image.itemsize == 1:
        return image
    middle, _ = finite_range([image[::4, ::4]], outliers=0.5) or (0, 0)
    return np.subtract(image, middle, dtype=np.result_type(image, np.float32))


def _eigenvalues(image: np.ndarray, sigma: float, unit: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean and half the difference of the scaled Hessian's two eigenvalues, over `unit`."""
    smooth = smoothed(image, sigma)
    derive = partial(cv2.sepFilter2D, smooth, -1, borderType=cv2.BORDER_REFLECT)
    scale = np.float32(sigma**2 / unit)
    half_xx, half_yy = derive(_CURVATURE * scale / 2, _SAME), derive(_SAME, _CURVATURE * scale / 2)
    return half_xx + half_yy, cv2.magnitude(half_xx - half_yy, derive(_SLOPE * scale, _SLOPE))
