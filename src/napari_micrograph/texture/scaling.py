"""Bringing pixels to a common scale, which neither gaps nor hot pixels upset."""

import numpy as np

from napari_micrograph.core import Micrograph
from napari_micrograph.core.intensities import as_float32, mean_and_spread
from napari_micrograph.filters.hot_pixels import typical_windows
from napari_micrograph.texture.planes import weighted_blur

FILL_REACH = 10
_FAR, _PER_E_FOLD = 20, 5  # in standard deviations


def repaired(block: np.ndarray) -> np.ndarray:
    """A grey or colour block without its hot pixels."""
    return typical_windows(Micrograph(block, "YXS"[: block.ndim]), max(block.shape), 1)[0]


def typical_scale(blocks: list[np.ndarray]) -> tuple[float, float]:
    """The mean and the standard deviation, without hot pixels."""
    return mean_and_spread([repaired(block) for block in blocks])


def standardised(image: np.ndarray, mean: float, spread: float) -> tuple[np.ndarray, np.ndarray]:
    """`filled`, for z-scores."""
    return filled(tamed((image.astype(np.result_type(image, np.float32)) - mean) / spread))


def tamed(scores: np.ndarray) -> np.ndarray:
    """Far z-scores made logarithmic in place, or a hot pixel would outshine all within reach."""
    far = np.abs(scores) > _FAR
    size = _FAR + _PER_E_FOLD * np.log(np.abs(scores[far]) / _FAR)
    scores[far] = np.copysign(size, scores[far])
    return scores


def filled(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Float32 pixels with the gaps filled from their surroundings, and which pixels are valid."""
    pixels = as_float32(image)
    valid = np.isfinite(np.atleast_3d(pixels)).all(axis=-1)
    if not valid.all():
        pixels = pixels.copy()
        pixels[~valid] = weighted_blur(pixels, valid, FILL_REACH / 2.5)[~valid]
    return pixels, valid
