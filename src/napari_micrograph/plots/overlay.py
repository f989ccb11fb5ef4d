"""Labels drawn over their image."""

import cv2
import numpy as np
from matplotlib.colors import hsv_to_rgb

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.core import Micrograph

_LEAST_SIDE, _MOST_SIDE = 1000, 2400
_COLOURS = 255 * hsv_to_rgb([(0.618 * i % 1, 0.85, 1) for i in range(251)])


def overlay(image: Micrograph, labels: Micrograph) -> np.ndarray:
    """An RGB picture of the first frame's middle plane, with a colour for each label."""
    stride = -(-max(labels.sizes["Y"], labels.sizes["X"]) // _MOST_SIDE)
    picture, ids = (
        _stretched(_thumbnail(image, stride)),
        _thumbnail(labels, stride).astype(np.int64),
    )
    # Enlarged, so that an outline one pixel wide does not hide a small object.
    zoom = -(-_LEAST_SIDE // max(ids.shape))
    picture, ids = (part.repeat(zoom, 0).repeat(zoom, 1) for part in (picture, ids))
    colour = np.where(ids > 0, ids % len(_COLOURS) + 1, 0).astype(np.uint8)
    rim = (
        cv2.morphologyEx(
            colour, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        )
        > 0
    )
    opacity = (colour > 0) * np.where(rim, np.float32(1), np.float32(0.2))
    for channel, shades in enumerate(_COLOURS.T.astype(np.float32)):
        picture[..., channel] += opacity * (
            shades.take(colour - 1, mode="clip") - picture[..., channel]
        )
    return picture.astype(np.uint8)


def _thumbnail(image: Micrograph, stride: int) -> np.ndarray:
    others = {axis: n // 2 * (axis == "Z") for axis, n in image.sizes.items() if axis not in "YX"}
    plane = as_micrograph(image).select(others)

    def sample(tile: Tile, block: np.ndarray) -> tuple[tuple[int, ...], np.ndarray]:
        top, left = (-start % stride for start in tile.origin)
        return tuple(-(-start // stride) for start in tile.origin), block[
            top::stride, left::stride
        ].copy()

    small = np.empty(
        [-(-n // stride) for n in plane.shape[:2]] + list(plane.shape[2:]), plane.dtype
    )
    for (top, left), part in gather_tiles(sample, plane):
        small[top : top + part.shape[0], left : left + part.shape[1]] = part
    return small


def _stretched(image: np.ndarray) -> np.ndarray:
    """Float RGB from 0 to 255."""
    pixels = np.atleast_3d(image).astype(np.float32)
    pixels = pixels[..., :3] if pixels.shape[-1] >= 3 else pixels[..., :1]
    finite = pixels[np.isfinite(pixels)]
    low, high = (
        np.quantile(finite[:: 1 + finite.size // 10**6], [0.001, 0.999]) if finite.size else (0, 1)
    )
    shades = np.nan_to_num((pixels - float(low)) * float(255 / (high - low or 1))).clip(0, 255)
    return shades.repeat(3 // shades.shape[-1], axis=-1)
