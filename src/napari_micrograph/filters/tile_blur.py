"""A blur for methods whose labels hang on exact comparisons of its values."""

import cv2
import numpy as np

from napari_micrograph.filters.gaussian import gaussian, gaussian_radius


def blur_tile(block: np.ndarray, sigma: float) -> np.ndarray:
    """`gaussian` of one tile, equal to the last bit however the image is tiled. 0 is no blur."""
    if not sigma:
        return block
    smooth = gaussian.function(block, sigma=sigma)
    if block.dtype.kind != "f" or (known := np.isfinite(block)).all():
        return smooth
    # Away from missing pixels, round as a tile without any does.
    square = np.ones((2 * gaussian_radius(sigma) + 1,) * 2, np.uint8)
    is_clear = cv2.erode(known.view(np.uint8), square)
    return np.where(is_clear, gaussian.function(np.where(known, block, 0), sigma=sigma), smooth)
