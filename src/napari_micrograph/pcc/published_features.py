"""Breve's 23 features."""

import numpy as np
from scipy import ndimage

from napari_micrograph.core import InputError

FEATURE_NAMES = [
    *("Row", "Col", "R", "G", "B", "H", "S", "V", "ExR", "ExG", "ExB"),
    *(f"{statistic}{channel}" for statistic in ("M", "SD") for channel in "RGBHSV"),
]


def published_features(image: np.ndarray) -> np.ndarray:
    """Rows × columns × 23, z-scored. A constant feature is 0, and a missing pixel is NaN."""
    from skimage.color import rgb2hsv  # slow to import

    image = np.atleast_3d(image).astype(float)
    if image.shape[2] not in (1, 3):
        raise InputError(
            f"The published features need grey or RGB, not {image.shape[2]} channels. "
            "Use the sampled form."
        )
    valid = np.isfinite(image).all(axis=2)
    rgb = np.broadcast_to(np.where(valid[..., None], image, 0), (*valid.shape, 3))
    rgb = rgb - min(rgb.min(), 0)  # saturation needs a true zero
    rgb /= rgb.max() or 1
    colours = np.dstack([rgb, rgb2hsv(rgb)]) * valid[..., None]

    def window_sums(planes: np.ndarray) -> np.ndarray:
        return ndimage.correlate(planes, np.ones((3, 3, 1)), mode="constant")

    counts = window_sums(valid[..., None].astype(float)).clip(1)
    means = window_sums(colours) / counts
    deviations = np.sqrt((window_sums(colours**2) / counts - means**2).clip(0))
    excess = 3 * rgb - rgb.sum(axis=2, keepdims=True)
    features = np.dstack([*np.indices(valid.shape), colours, excess, means, deviations])
    scores = np.full(features.shape, np.nan, np.float32)
    if valid.any():
        known = features[valid]
        spreads = known.std(axis=0)
        scores[valid] = (known - known.mean(axis=0)) / np.where(spreads > 1e-7, spreads, np.inf)
    return scores
