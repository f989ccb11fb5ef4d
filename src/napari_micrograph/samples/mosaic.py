"""A mosaic of photographed textures."""

import numpy as np

from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.samples.grains import random_grains
from napari_micrograph.samples.xray import Sample

__all__ = ["texture_mosaic"]

_SIDE = 512


def texture_mosaic(*, seed: int = 0, pieces: int = 5) -> Sample:
    """Mosaic of brick, grass and gravel.

    Returns the ``image`` and its ``truth``: 1 for brick, 2 for grass and 3 for gravel.

    The photographs are scikit-image's. Each is shifted to the same mean grey, so that only texture
    tells them apart.

    Parameters
    ----------
    seed
        The same seed gives the same layout.
    pieces
        How many pieces the textures share, at least 3.
    """
    from skimage import data  # slow to import

    if pieces < 3:
        raise InputError(f"Three textures need at least 3 pieces, not {pieces}.")
    random = np.random.default_rng(seed)
    kinds = random.permutation(np.arange(pieces) % 3)[random_grains(random, _SIDE, pieces)]
    pixels = np.empty(kinds.shape)
    for kind, photograph in enumerate((data.brick(), data.grass(), data.gravel())):
        shown = photograph[kinds == kind]
        pixels[kinds == kind] = shown - shown.mean() + 128
    image = Micrograph(np.rint(pixels).clip(0, 255).astype(np.uint8))
    return Sample(image, image.with_data((kinds + 1).astype(np.uint8)))
