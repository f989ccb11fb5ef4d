"""Which kind of file holds each kind of data, and how it is opened and saved."""

from collections.abc import Callable
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.chunks.tiling import CHUNK_SIDE
from napari_micrograph.core import Micrograph, Role
from napari_micrograph.files.images import open_image, read_image_file, save_image
from napari_micrograph.files.models import open_model, save_model
from napari_micrograph.files.outlines import open_outlines, save_outlines
from napari_micrograph.files.tables import open_points, save_table


class FileKind(NamedTuple):
    suffix: str
    open: Callable[[Path], Any]
    save: Callable[..., None]


IMAGE_FILE = FileKind(".ome.tif", open_image, save_image)
_TABLE_FILE = FileKind(".csv", open_points, save_table)
_BY_ROLE = {
    Role.MODEL: FileKind(".npz", open_model, save_model),
    Role.SHAPES: FileKind(".geojson", open_outlines, save_outlines),
    Role.POINTS: _TABLE_FILE,
    Role.TABLE: _TABLE_FILE,
}
_BY_SUFFIX = {kind.suffix: kind for kind in _BY_ROLE.values()} | {".tsv": _TABLE_FILE}


def kind_for(role: Role) -> FileKind:
    return _BY_ROLE.get(role, IMAGE_FILE)


def kind_of(path: Path) -> FileKind:
    return _BY_SUFFIX.get(path.suffix.lower(), IMAGE_FILE)


def open_any(path: Path) -> Any:
    return _open_image(path) if kind_of(path) is IMAGE_FILE else kind_of(path).open(path)


def save_any(data: Any, role: Role, path: Path) -> None:
    options = {"labels": role is Role.LABELS} if kind_for(role) is IMAGE_FILE else {}
    kind_for(role).save(data, path, **options)


def _open_image(path: Path) -> Micrograph:
    """An image that fits one chunk is read at once, which saves a second of importing dask."""
    image = read_image_file(path).levels[0]
    if prod(image.shape) <= 3 * CHUNK_SIDE**2 and max(image.shape) <= CHUNK_SIDE:
        return image.with_data(np.asarray(image.data))
    return as_micrograph(image)
