"""How much contrast the noise of an empty field can feign."""

from collections.abc import Sequence

import numpy as np

from napari_micrograph.filters.gaussian import smoothed
from napari_micrograph.thresholds.blobs.candidates import edge_sigma

_NOISE_DEVIATIONS = 24
_MARGIN = 1.5  # smooth noise makes rounder specks than white noise does
_FINE = 1.5
_MOST_COARSE = 0.8  # noise fades towards larger scales, and crowded tissue does not
_MOST_SKEW = 0.15
_KURTOSES = (2.7, 5.0)  # 3 if Gaussian, more after JPEG, less for two levels of equal area


def least_contrast(planes: Sequence[np.ndarray], diameter: float) -> float:
    """A typical contrast below this would let the noise of an empty field pass for objects."""
    noise, smooth = _pixel_noise(planes), _smooth_noise(planes, max(1.0, diameter / 5))
    if smooth > _MARGIN * noise:
        noise = _MARGIN * smooth
    return _NOISE_DEVIATIONS * noise / (2 * np.sqrt(np.pi) * edge_sigma(diameter))


def _pixel_noise(planes: Sequence[np.ndarray]) -> float:
    with np.errstate(invalid="ignore"):
        steps = np.concatenate([np.diff(plane[::4]).ravel() for plane in planes])
    steps = np.abs(steps[np.isfinite(steps)])
    return 1.05 * float(np.median(steps)) if steps.size else 0.0


def _smooth_noise(planes: Sequence[np.ndarray], sigma: float) -> float:
    """Compression and denoising hide noise from `_pixel_noise`, but leave it at an object's scale.

    This is the white noise that would vary as much there, or 0 if the field holds anything else.
    """
    fine = _band(planes, _FINE)
    if not _is_like_noise(fine):
        return 0.0
    coarse, own = _band(planes, 4 * _FINE), _band(planes, sigma)
    if coarse.std() > _MOST_COARSE * fine.std() or not _is_like_noise(own):
        return 0.0
    white_gain = np.sqrt((1 / 4 + 1 / 36 - 1 / 10) / np.pi) / sigma
    return float(own.std()) / white_gain


def _band(planes: Sequence[np.ndarray], sigma: float) -> np.ndarray:
    bands = [(smoothed(p, sigma) - smoothed(p, 3 * sigma))[::2, ::2].ravel() for p in planes]
    band = np.concatenate(bands, dtype=float)
    return band[np.isfinite(band)]


def _is_like_noise(values: np.ndarray) -> bool:
    """As often up as down, and about Gaussian."""
    if not values.size or not values.std():
        return False
    scores = (values - values.mean()) / values.std()
    squares = scores * scores
    skew, kurtosis = np.mean(squares * scores), np.mean(squares * squares)
    return bool(abs(skew) < _MOST_SKEW and _KURTOSES[0] < kurtosis < _KURTOSES[1])
