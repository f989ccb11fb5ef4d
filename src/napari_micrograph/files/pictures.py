"""PNG, JPEG and BMP, which can only be read whole. Their dpi describes a screen and is ignored."""

import warnings
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import ExifTags, Image

from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.files.appearance import on_white, upright
from napari_micrograph.files.image_file import ImageFile


def read_picture(path: Path) -> ImageFile:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            picture = Image.open(path)
    except Image.DecompressionBombError:
        raise InputError(
            f"{path} has more than {2 * (Image.MAX_IMAGE_PIXELS or 0):,} pixels, and its format "
            "cannot be read in parts. Convert it to a tiled TIFF."
        ) from None
    with picture:
        if picture.format == "PNG":  # Pillow would cut 16-bit colour to 8 bits
            pixels = imagecodecs.png_decode(path.read_bytes())
        else:
            pixels = np.array(picture.convert("L" if picture.mode in ("1", "L") else "RGB"))
        orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
        has_palette = picture.mode == "P"
    image = Micrograph(pixels, "YXS"[: pixels.ndim])
    if pixels.shape[2:] in ((2,), (4,)):
        image = on_white(image)
    if has_palette and (image.data[..., :3] == image.data[..., :1]).all():
        image = image.select({"S": 0})
    return ImageFile([upright(image, orientation)])
