"""From stored values to the picture that a person sees."""

from dataclasses import replace
from functools import partial

import numpy as np

from napari_micrograph.chunks import Tile, map_tiles
from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.core import Micrograph


def upright(image: Micrograph, orientation: int) -> Micrograph:
    """Apply a TIFF or EXIF orientation, 1 to 8."""
    if orientation not in range(2, 9):
        return image
    image = as_micrograph(image)
    if orientation > 4:
        data = np.swapaxes(image.data, image.axes.index("Y"), image.axes.index("X"))
        sizes = {
            {"Y": "X", "X": "Y"}.get(axis, axis): size for axis, size in image.pixel_size.items()
        }
        image = replace(image, data=data, pixel_size=sizes)
    flipped = ("", "X", "YX", "Y")[(orientation - 1) % 4]
    return image.select(dict.fromkeys(flipped, slice(None, None, -1)))


def through_palette(image: Micrograph, palette: np.ndarray) -> Micrograph:
    """Look each index up in a palette of RGB rows. A grey palette gives a grey image."""
    shades = palette[:, 0] if (palette == palette[:, :1]).all() else palette
    if np.array_equal(shades, np.arange(len(shades))):
        return image
    return map_tiles(lambda tile, block: shades[block.astype(np.intp)], image)


def inverted(image: Micrograph, white: float) -> Micrograph:
    return map_tiles(lambda tile, b: ~b if b.dtype == bool else b.dtype.type(white) - b, image)


def on_white(image: Micrograph, *, premultiplied: bool = False) -> Micrograph:
    """Lay an image whose last sample is alpha over white, so that hidden pixels stay hidden."""
    flat = map_tiles(partial(_composite, premultiplied), image)
    return flat.select({"S": 0}) if image.shape[-1] == 2 else flat


def _composite(premultiplied: bool, tile: Tile, block: np.ndarray) -> np.ndarray:
    white = 1 if block.dtype.kind == "f" else np.iinfo(block.dtype).max
    if (block[..., -1] == white).all():
        return block
    alpha = block[..., -1:] / np.float32(white)
    seen = block * (1 if premultiplied else alpha) + white * (1 - alpha)
    seen[..., -1] = white
    return (seen if block.dtype.kind == "f" else np.rint(seen).clip(0, white)).astype(block.dtype)
