"""Opening a file of any kind that a recipe can use."""

from pathlib import Path
from typing import Any

from napari_micrograph.files.images import open_image
from napari_micrograph.files.models import open_model
from napari_micrograph.files.outlines import open_outlines
from napari_micrograph.files.tables import open_points

_READERS = {".csv": open_points, ".tsv": open_points, ".npz": open_model, ".geojson": open_outlines}


def open_any(path: Path) -> Any:
    return _READERS.get(path.suffix.lower(), open_image)(path)
