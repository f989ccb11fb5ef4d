"""Thresholds for a whole image."""

from collections.abc import Sequence
from math import floor
from typing import Annotated, Literal, NamedTuple

import numpy as np
from annotated_types import Interval, Len

from napari_micrograph.chunks import FitThenApply
from napari_micrograph.core import Fit, Image, InputError, Labels, Micrograph, Settings, method
from napari_micrograph.thresholds.histogram import Histogram
from napari_micrograph.thresholds.mixture import Mixture, fit_mixture
from napari_micrograph.thresholds.otsu import otsu_levels
from napari_micrograph.thresholds.two_class import RULES, two_class_level
from napari_micrograph.thresholds.typical_histogram import typical_histogram

GlobalMethod = Literal["otsu", "mixture", "isodata", "li", "mean", "minimum", "triangle", "yen"]
_MOST_CLASSES = 32


class SplitHistogram(NamedTuple):
    """What an estimated threshold rests on."""

    histogram: Histogram
    level: float | list[float]  # a list for more than two classes
    method: str = ""
    mixture: Mixture | None = None


def split_histogram(
    counts: Histogram, method: str, classes: int = 2, priors: Sequence[float] | None = None
) -> SplitHistogram:
    """Estimate the levels. With fewer values than classes, the upper classes stay empty."""
    filled, mixture = min(classes, len(counts.values)), None
    if filled < 2:
        levels = []
    elif method in RULES:
        levels = [two_class_level(counts, method)]
    elif method == "mixture" and filled == classes:
        mixture = fit_mixture(counts, classes).with_priors(priors)
        levels = mixture.levels()
    else:
        levels = otsu_levels(counts, filled)
    top = float(counts.values[-1]) if filled else 0.0
    levels += [top] * (classes - 1 - len(levels))
    return SplitHistogram(counts, levels[0] if classes == 2 else levels, method, mixture)


def _fit_level(image: Micrograph, settings: Settings) -> Fit:
    if settings.level is not None:
        return Fit({})
    if settings.classes > 2 and settings.method in RULES:
        raise InputError(
            f"The {settings.method} method finds two classes only. Use 'otsu' or 'mixture'."
        )
    if settings.priors and (settings.method, settings.classes) != ("mixture", len(settings.priors)):
        raise InputError("Priors need the method 'mixture', and one number per class.")
    counts = typical_histogram(image)
    split = split_histogram(counts, settings.method, settings.classes, settings.priors)
    return Fit({"level": split.level}, split)


@method(title="Threshold", menu="thresholds", chunks=FitThenApply(_fit_level))
def threshold(
    image: Image,
    /,
    *,
    method: GlobalMethod = "otsu",
    classes: Annotated[int, Interval(ge=2, le=_MOST_CLASSES)] = 2,
    level: Annotated[list[float], Len(1, _MOST_CLASSES - 1)] | float | None = None,
    priors: list[Annotated[float, Interval(gt=0)]] | None = None,
) -> Labels:
    """Split an evenly lit image into classes by intensity.

    A volume gets one set of levels; each time frame and channel gets its own. Hot pixels
    play no part in the estimate.

    Parameters
    ----------
    image
        The image to split.
    method
        How the levels are estimated. Otsu's maximises the variance between the classes. The
        mixture fits a Gaussian per class and cuts where the fewest pixels go wrong, which suits
        classes of unequal size or spread. The others are scikit-image's, for two classes.
    classes
        The number of classes to estimate levels for.
    level
        Pixels above this intensity belong to the bright class. Several, such as ``[80, 150]``,
        give more classes.
    priors
        For the mixture, the expected share of each class from dark to bright, such as
        ``[0.9, 0.1]``. They replace the fitted shares when the levels are placed.

    Returns
    -------
    classes
        0 … classes − 1 by rising intensity, and 0 for pixels that are NaN or infinite.

    References
    ----------
    B. Roysam, Cell and Tissue Image Analysis, lecture 9 (RPI).

    Examples
    --------
    >>> mg.threshold(np.array([[10, 12, 90, 95]]))
    array([[0, 0, 1, 1]], dtype=uint8)
    >>> mg.threshold(np.array([[10, 12, 50, 90, 95]]), classes=3)
    array([[0, 0, 1, 2, 2]], dtype=uint8)
    """
    assert level is not None
    first, *others = level if isinstance(level, list) else [level]
    labels = _above(image, first)
    for other in others:
        labels += _above(image, other)
    return labels


def _above(image: np.ndarray, level: float) -> np.ndarray:
    if image.dtype.kind == "f":
        return ((image > np.float64(level)) & (image < np.inf)).view(np.uint8)
    return (image > floor(level)).view(np.uint8)  # a float would make NumPy convert the image
