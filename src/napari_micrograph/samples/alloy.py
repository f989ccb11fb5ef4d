"""A simulated micrograph of an alloy, with strokes to try `particle_competition` on."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from napari_micrograph.core import Micrograph

__all__ = ["scribbled_alloy"]

_STROKES_PER_PHASE, _STROKE_RADIUS = 5, 24


class ScribbledSample(NamedTuple):
    image: Micrograph
    truth: Micrograph
    scribbles: Micrograph


def scribbled_alloy(*, seed: int = 0, side: int = 384) -> ScribbledSample:
    """Three-phase alloy with scribbles (simulated).

    Returns the ``image``, the phases as ``truth``, and five strokes on each as
    ``scribbles``. The smooth matrix (1) and the mottled eutectic (2) have the same mean grey, so no
    threshold parts them. The precipitates (3) are brighter.

    Parameters
    ----------
    seed
        The same seed gives the same sample.
    side
        The width and height in pixels.
    """
    random = np.random.default_rng(seed)

    def field(sigma: float) -> np.ndarray:
        values = ndimage.gaussian_filter(random.normal(size=(side, side)), sigma, mode="wrap")
        return (values - values.mean()) / values.std()

    truth = np.select([field(7) > 1.3, field(16) > 0.2], [3, 2], 1).astype(np.uint8)
    grey = 110 + 25 * field(1) * (truth == 2) + 70 * (truth == 3) + 4 * field(50)
    noisy = ndimage.gaussian_filter(grey, 0.7) + random.normal(0, 6, grey.shape)
    image = Micrograph(noisy.clip(0, 255).astype(np.uint8), "YX", dict.fromkeys("YX", 0.1))
    return ScribbledSample(image, image.with_data(truth), image.with_data(_strokes(truth, random)))


def _strokes(truth: np.ndarray, random: np.random.Generator) -> np.ndarray:
    scribbles, (y, x) = np.zeros_like(truth), np.indices(truth.shape)
    for phase in np.unique(truth):
        depth = ndimage.distance_transform_edt(truth == phase)
        for centre in random.choice(np.argwhere(depth >= min(4, depth.max())), _STROKES_PER_PHASE):
            offsets = ((y - centre[0]) + 1j * (x - centre[1])) * np.exp(1j * random.uniform(0, 7))
            on_line = (abs(offsets.real) < _STROKE_RADIUS) & (abs(offsets.imag) < 1.5)
            scribbles[on_line & (depth > 1.5)] = phase
    return scribbles
