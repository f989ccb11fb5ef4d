"""Opening a file of any kind that a recipe can use."""

from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.chunks.tiling import CHUNK_SIDE
from napari_micrograph.core import Micrograph
from napari_micrograph.files.images import read_image_file
from napari_micrograph.files.models import open_model
from napari_micrograph.files.outlines import open_outlines
from napari_micrograph.files.tables import open_points

_READERS = {".csv": open_points, ".tsv": open_points, ".npz": open_model, ".geojson": open_outlines}


def open_any(path: Path) -> Any:
    return _READERS.get(path.suffix.lower(), _open_image)(path)


def _open_image(path: Path) -> Micrograph:
    """An image that fits one chunk is read at once, which saves a second of importing dask."""
    image = read_image_file(path).levels[0]
    if prod(image.shape) <= 3 * CHUNK_SIDE**2 and max(image.shape) <= CHUNK_SIDE:
        return image.with_data(np.asarray(image.data))
    return as_micrograph(image)
