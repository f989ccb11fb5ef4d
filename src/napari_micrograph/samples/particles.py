"""A simulated electron micrograph of carbides in steel."""

import numpy as np
from scipy import ndimage

from napari_micrograph.core import Micrograph
from napari_micrograph.samples.grains import random_grains
from napari_micrograph.samples.scatter import field, oval, scattered
from napari_micrograph.samples.xray import Sample

__all__ = ["bright_particles"]

_PIXEL_UM = 0.04


def bright_particles(*, seed: int = 0, side: int = 512) -> Sample:
    """Bright carbide particles in steel (simulated).

    Returns the ``image`` and, as ``truth``, a label for each particle.

    The particles are 6 to 26 pixels wide. They lie on grains of unequal grey, and the signal rises
    across the field, so that no single threshold finds them.

    Parameters
    ----------
    seed
        The same seed gives the same sample.
    side
        The width and height in pixels, which are 40 nm wide.
    """
    random = np.random.default_rng(seed)
    centres = scattered(random, side, spacing=34, margin=17)
    truth = np.zeros((side, side), np.int32)
    for label, centre in enumerate(centres, 1):
        radius = float(np.clip(random.lognormal(np.log(6), 0.35), 3, 13))
        truth[oval(random, side, centre, radius)] = label
    grains = random_grains(random, side, (side // 128) ** 2 + 2)
    matrix = random.normal(85, 4, grains.max() + 1)[grains] + 2 * field(random, side, 3)
    contrast = np.r_[0, random.uniform(55, 80, len(centres))][truth]
    grey = ndimage.gaussian_filter(matrix + contrast, 0.9) + np.linspace(-35, 35, side)
    pixels = np.rint(random.normal(grey, 7)).clip(0, 255).astype(np.uint8)
    image = Micrograph(pixels, "YX", dict.fromkeys("YX", _PIXEL_UM))
    return Sample(image, image.with_data(truth))
