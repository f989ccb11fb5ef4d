"""Marking particles and pores against an uneven background."""

from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple, get_args

import cv2
import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import FitThenApply, current_tile, run_threads
from napari_micrograph.core import PIXELS, Fit, Image, Labels, Micrograph, Settings, method
from napari_micrograph.core.intensities import check_single_precision, finite_range
from napari_micrograph.filters.background import median_background
from napari_micrograph.filters.gaussian import gaussian_radius, smoothed
from napari_micrograph.filters.hot_pixels import typical_windows
from napari_micrograph.filters.sobel import sobel
from napari_micrograph.thresholds.histogram import sample_histogram
from napari_micrograph.thresholds.otsu import otsu_level
from napari_micrograph.thresholds.threshold import SplitHistogram

Size = Literal[32, 64, 128, 256, 512]
_PEAK_RADIUS = 3  # an edge blurred by the optics and by sigma is about this wide
_NOISE_DEVIATIONS = 4.5  # noise passes this in about three pixels per million


class _Trial(NamedTuple):
    edge_score: float
    size: int
    split: SplitHistogram


def _halo(settings: Settings) -> int:
    return gaussian_radius(settings.sigma) + 7 * settings.size // 4 + _PEAK_RADIUS


def _fit(image: Micrograph, settings: Settings) -> Fit:
    """Try each size, and keep the one whose marks best follow the image's edges."""
    windows = typical_windows(image, side=1024, count=4)
    check_single_precision(windows)
    smooth = run_threads(lambda w: _bright_objects(w, settings.objects, settings.sigma), windows)
    excess = run_threads(_excess_gradient, smooth)
    # The only noise of a perfectly flat image.
    rounding = 1e-6 * (max(map(abs, finite_range(smooth) or [0])) or 1)

    def edge_score(contrasts: list[np.ndarray], level: float) -> float:
        rims = (_rim(_marks(contrast, level, settings.edge)) for contrast in contrasts)
        return sum(
            float(slope[rim].sum(dtype=float)) for slope, rim in zip(excess, rims, strict=True)
        )

    def attempt(size: int) -> _Trial:
        contrasts = [window - median_background(window, size, (0, 0)) for window in smooth]
        values = np.concatenate([c[np.isfinite(c)][:: 1 + c.size // 300_000] for c in contrasts])
        if not values.size:
            values = np.zeros(1, np.float32)
        level = settings.level or _level(
            values, rounding, lambda level: edge_score(contrasts, level) > 0
        )
        split = SplitHistogram(sample_histogram(values), level)
        return _Trial(edge_score(contrasts, level), size, split)

    trials = run_threads(attempt, [settings.size] if settings.size else get_args(Size))
    best = max(trial.edge_score for trial in trials)
    # Among sizes that do equally well, a small one follows the background most closely.
    chosen = next(t for t in trials if t.edge_score >= best - 0.005 * abs(best))
    values = {"size": chosen.size, "level": chosen.split.level}
    return Fit({k: v for k, v in values.items() if getattr(settings, k) is None}, chosen.split)


def _level(contrast: np.ndarray, rounding: float, follows_edges: Callable[[float], bool]) -> float:
    """Otsu's level, unless objects are so rare or so strong that the noise is a better guide."""
    middle = float(np.median(contrast))
    deviation = 1.4826 * float(np.median(np.abs(contrast - middle)))
    above_noise = max(middle + _NOISE_DEVIATIONS * deviation, rounding)
    otsu = otsu_level(sample_histogram(np.maximum(contrast, 0)))
    # Noise is as often darker as brighter, and has no sharp edges.
    one_sided = (contrast < 2 * middle - otsu).sum() < 0.6 * (contrast > otsu).sum()
    if otsu <= 0 or not (one_sided or follows_edges(otsu)):
        return above_noise
    return min(otsu, max(above_noise, otsu / 4))


@method(title="Mark particles or pores", menu="objects", chunks=FitThenApply(_fit, _halo))
def mark_spots(
    image: Image,
    /,
    *,
    objects: Literal["bright", "dark"] = "bright",
    size: Annotated[Size, PIXELS] | None = None,
    level: Annotated[float, Interval(gt=0)] | None = None,
    edge: Annotated[float, Interval(ge=0, lt=1)] = 0.4,
    sigma: Annotated[float, Interval(gt=0, le=50), PIXELS] = 1.0,
) -> Labels:
    """Mark what is brighter or darker than its surroundings, however uneven those are.

    The image is smoothed and its local median is taken off, which leaves each pixel's contrast.
    Objects should cover less than half of any area; otherwise use `threshold`.

    Parameters
    ----------
    image
        An image of particles, precipitates, pores or other compact objects.
    objects
        Whether the objects are brighter or darker than the background.
    size
        The width of the background window: at least twice that of the widest object.
    level
        The least contrast of a marked pixel, in the image's units. It is estimated by Otsu's
        method, within limits that the noise sets.
    edge
        An object ends where its contrast falls to this share of the highest within 3 pixels.
        Lower it for objects that fade towards their rim, as round pores do in a radiograph.
    sigma
        The blur that suppresses noise.

    Returns
    -------
    marks
        1 on the objects, else 0.

    References
    ----------
    B. Roysam, Cell and Tissue Image Analysis, lecture 9 (RPI), for local contrast. The background
    and the estimates are ours.

    Examples
    --------
    >>> ramp = np.tile(np.arange(64.0), (64, 1))
    >>> ramp[20:30, 10:20] += 20
    >>> marks = mg.mark_spots(ramp)
    >>> int(marks[25, 15]), int(marks[25, 60])
    (1, 0)
    """
    assert size is not None and level is not None
    smooth = _bright_objects(image, objects, sigma)
    return _marks(smooth - median_background(smooth, size, current_tile().origin), level, edge)


def _bright_objects(image: np.ndarray, objects: str, sigma: float) -> np.ndarray:
    smooth = smoothed(image, sigma)
    return smooth if objects == "bright" else np.negative(smooth, out=smooth)


def _marks(contrast: np.ndarray, level: float, edge: float) -> np.ndarray:
    cv2.patchNaNs(contrast, 0)
    least = cv2.dilate(contrast, np.ones((2 * _PEAK_RADIUS + 1,) * 2, np.uint8))
    least *= edge
    return (contrast > np.maximum(least, np.float32(level), out=least)).view(np.uint8)


def _excess_gradient(smooth: np.ndarray) -> np.ndarray:
    """Positive where the image is steep enough to be an edge."""
    gradient = sobel.function(smooth)
    finite = np.isfinite(gradient)
    return (
        np.where(finite, gradient - 2 * np.median(gradient[finite]), 0) if finite.any() else finite
    )


def _rim(marks: np.ndarray) -> np.ndarray:
    return marks > cv2.erode(marks, np.ones((3, 3), np.uint8))
