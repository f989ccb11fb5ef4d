"""A threshold per pixel, from the window around it."""

from functools import cache
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import FitThenApply, current_tile, sample_windows
from napari_micrograph.core import (
    PIXELS,
    Fit,
    Image,
    InputError,
    Labels,
    Micrograph,
    Settings,
    method,
)
from napari_micrograph.core.intensities import check_magnitude, finite_range
from napari_micrograph.filters.hot_pixels import typical_windows
from napari_micrograph.thresholds import survey
from napari_micrograph.thresholds.local_levels import (
    MOMENT_METHODS,
    RELATIVE_METHODS,
    SLIDING_METHODS,
    LocalRule,
)
from napari_micrograph.thresholds.tiled import blended, tile_centres

AdaptiveMethod = Literal[
    "sauvola", "otsu", "mean", "median", "niblack", "phansalkar", "bernsen",
    "mixture", "isodata", "li", "minimum", "triangle", "yen",
]  # fmt: skip
_LEAST_TILE = 15  # a tile's level takes up to a millisecond


def _halo(settings: Settings) -> int:
    if settings.mode == "sliding" and settings.method not in SLIDING_METHODS:
        raise InputError(f"The {settings.method} method cannot slide. Set mode to 'tiled'.")
    if settings.method not in SLIDING_METHODS and settings.window < _LEAST_TILE:
        raise InputError(f"The {settings.method} method needs a window of at least {_LEAST_TILE}.")
    if settings.limits[0] >= settings.limits[1]:
        raise InputError(f"The limits {settings.limits} must rise: give black, then white.")
    return settings.window // 2 + (settings.window + 1) * (settings.mode == "tiled")


def _fit(image: Micrograph, settings: Settings) -> Fit:
    window = settings.window or (15 if settings.method in ("sauvola", "niblack") else 51)
    relative = settings.method in RELATIVE_METHODS
    # An image is read whole if that is quick, so that its limits are exact.
    side, count = (512, 16) if image.is_huge else (4096, 4)
    read = sample_windows if image.dtype.itemsize == 1 else typical_windows
    sample = cache(lambda: read(image, side, count))
    tiles = cache(lambda: survey.sorted_tiles(sample(), window))

    def limits() -> tuple[float, float]:
        fine = settings.method in (*MOMENT_METHODS, "bernsen")
        # A hot pixel must not use up the 256 levels of the methods that need a histogram.
        low, high = finite_range(sample(), outliers=0 if fine else 1e-4) or (0.0, 0.0)
        if low == high:
            low, high = finite_range(sample()) or (low, high)
        check_magnitude(low, high)
        low = min(low, 0.0) if relative else low
        return low, high if high > low else low + max(1.0, abs(low))

    estimators: dict[str, Any] = {
        "window": lambda: window,
        "k": lambda: 0.25 if settings.method == "phansalkar" else 0.2,
        "objects": lambda: "dark" if relative else survey.polarity(tiles()),
        "noise": lambda: 0.0 if relative else survey.background_noise(tiles()),
        "limits": limits,
    }
    unset = [name for name in estimators if getattr(settings, name) is None]
    return Fit({name: estimators[name]() for name in unset})


@method(
    title="Adaptive threshold",
    menu="thresholds",
    essential=("method", "window", "objects"),
    chunks=FitThenApply(_fit, _halo),
)
def adaptive_threshold(
    image: Image,
    /,
    *,
    method: AdaptiveMethod = "sauvola",
    window: Annotated[int, Interval(ge=3, le=1001), PIXELS] | None = None,
    mode: Literal["sliding", "tiled"] = "sliding",
    objects: Literal["bright", "dark"] | None = None,
    k: Annotated[float, Interval(ge=-10, le=10)] | None = None,
    noise: Annotated[float, Interval(ge=0)] | None = None,
    limits: tuple[float, float] | None = None,
) -> Labels:
    """Split an unevenly lit image by a threshold that follows each pixel's surroundings.

    Parameters
    ----------
    image
        The image to split.
    method
        How a window gives its level. Otsu's suits most micrographs. Sauvola's and Phansalkar's
        are made for dark objects, the latter for faint ones. Those from the mixture on are the
        methods of `threshold`, and need tiles.
    window
        The window's width, which should exceed that of the objects. An even one is rounded up.
        By default 15 for Sauvola and Niblack, as in scikit-image, and otherwise 51.
    mode
        A window around every pixel, or a level per tile with smooth blending in between.
    objects
        Whether the objects are darker or brighter than the background. Windows without any go
        to the other class. Sauvola and Phansalkar assume dark ones unless told otherwise.
    k
        The weight of the local deviation for Niblack and Sauvola (0.2) and Phansalkar (0.25).
    noise
        The standard deviation of the background, which keeps it from being split into specks.
        0 gives the methods as published. Sauvola and Phansalkar do not need it.
    limits
        The intensities of black and white, such as ``(0, 255)``. Sauvola's R is half their
        distance. Histogram methods count all but 8-bit images in 256 steps between them.

    Returns
    -------
    mask
        1 above the threshold, else 0. Dark objects are therefore 0.

    References
    ----------
    B. Roysam, Cell and Tissue Image Analysis, lecture 9 (RPI), and the methods of Niblack,
    Sauvola, Phansalkar and Bernsen.

    Examples
    --------
    >>> ramp = np.tile(np.arange(100.0), (40, 1))
    >>> ramp[18:24, 10:16] += 60
    >>> int(mg.adaptive_threshold(ramp, method="otsu", window=15).sum())
    36
    """
    assert window and limits and k is not None and noise is not None
    rule = LocalRule(method, window | 1, k, objects == "bright", noise)
    coded = rule.coded(image, limits)
    if mode == "sliding":
        levels = rule.levels(coded, np.ones(image.shape, bool))
    else:
        centres, wanted = tile_centres(current_tile(), rule.width), np.zeros(image.shape, bool)
        wanted[np.ix_(*centres)] = True
        levels = blended(rule.levels(coded, wanted), centres)
    above = coded.codes > levels
    if image.dtype.kind == "f":
        above &= coded.codes >= 0
    return above.view(np.uint8)
