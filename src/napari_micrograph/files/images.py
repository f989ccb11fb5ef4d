"""Reading and writing images."""

from pathlib import Path

import imageio.v3 as iio
import numpy as np
import tifffile

from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.files.atomic import written_whole

__all__ = ["open_image", "save_image"]


def open_image(path: str | Path) -> Micrograph:
    """Read a TIFF, PNG or JPEG image."""
    try:
        if Path(path).suffix.lower() in (".tif", ".tiff"):
            return Micrograph(tifffile.imread(path))
        return Micrograph(iio.imread(path, plugin="pillow", rotate=True))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error


def save_image(image: Micrograph, path: str | Path, *, overwrite: bool = False) -> None:
    """Write an image as TIFF."""
    with written_whole(path, overwrite=overwrite) as scratch:
        tifffile.imwrite(scratch, np.asarray(image), compression="zlib")
