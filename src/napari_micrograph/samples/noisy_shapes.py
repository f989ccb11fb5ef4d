"""A pair from which a rule can learn to remove noise."""

import numpy as np
from scipy import ndimage

from napari_micrograph.core import Micrograph
from napari_micrograph.samples.xray import Sample

__all__ = ["noisy_shapes"]


def noisy_shapes(*, seed: int = 0, side: int = 256, flipped: float = 0.1) -> Sample:
    """Shapes and lines under salt-and-pepper noise (simulated).

    Returns the black and white ``image`` and, as ``truth``, the same without noise. Some of its
    lines are one pixel wide, which a median filter would erase.

    Parameters
    ----------
    seed
        The same seed gives the same sample.
    side
        The width and height in pixels.
    flipped
        The share of the pixels whose colour is wrong.
    """
    random = np.random.default_rng(seed)
    blobs, hills = ndimage.gaussian_filter(random.normal(size=(2, side, side)), (0, 8, 8))
    truth = (blobs > 0.8 * blobs.std()) | (ndimage.binary_dilation(hills > 0) & (hills <= 0))
    image = truth ^ (random.random(truth.shape) < flipped)
    return Sample(Micrograph(image * np.uint8(255)), Micrograph(truth.astype(np.uint8)))
