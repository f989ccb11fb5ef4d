"""napari's File → Open."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from napari.utils.notifications import show_info

from napari_micrograph.chunks import sample_windows
from napari_micrograph.core import Micrograph, Role
from napari_micrograph.core.method import Output
from napari_micrograph.core.tables import grid_of
from napari_micrograph.files.images import loaded_if_small, read_image_file
from napari_micrograph.files.kinds import open_any
from napari_micrograph.widgets.layers_out import contrast_limits, draw
from napari_micrograph.widgets.overview import with_overview
from napari_micrograph.widgets.placement import placement_for
from napari_micrograph.widgets.records import WHOLE_TABLE

_TABLE_ROLES = {".geojson": Role.SHAPES, ".csv": Role.POINTS}


def get_reader(path: str | list[str]) -> Callable[[str], list[tuple]] | None:
    """Several files opened as a stack, and napari's own tables, are left to napari."""
    if isinstance(path, list):
        return None
    if Path(path).suffix.lower() == ".csv":
        with Path(path).open("rb") as file:
            if file.read(11) == b"index,shape":
                return None
    return read_layers


def read_layers(path: str) -> list[tuple]:
    file = Path(path)
    name = file.stem.removesuffix(".ome")
    if file.suffix.lower() in _TABLE_ROLES:
        return [_table_layer(file, name)]
    # OME-Zarr keeps an image's labels inside it.
    inner = sorted(filter(Path.is_dir, file.glob("labels/*"))) if file.suffix == ".zarr" else []
    return [_image_layer(file, name), *(_image_layer(part, part.name) for part in inner)]


def _image_layer(path: Path, name: str) -> tuple:
    file = read_image_file(path)
    image = loaded_if_small(file.levels[0])
    options: dict[str, Any] = placement_for(image) | {"name": name}
    options["translate"] = [file.notes.get("origin", {}).get(axis, 0) for axis in image.sizes]
    options |= file.notes.get("placement", {})
    if image.region is not None:
        options["metadata"] = {"region": image.region}
    is_labels = file.notes.get("labels") or (path.parent.name == "labels" and path.is_dir())
    if not is_labels:
        options["rgb"] = "S" in image.axes
    if not is_labels and not (options["rgb"] and image.dtype == np.uint8):
        # Given limits keep napari from reading the image to find them.
        sample = sample_windows(image, 256, 9) if image.is_lazy else image.data
        options["contrast_limits"] = contrast_limits(np.asarray(sample))
    data = image.data
    if image.is_lazy:
        data = [level.data for level in file.levels] if file.levels[1:] else with_overview(image)
    return data, options | {"multiscale": image.is_lazy}, "labels" if is_labels else "image"


def _table_layer(path: Path, name: str) -> tuple:
    table = open_any(path)
    placement = table.attrs.pop("placement", None)
    drawing = draw(Output(name, _TABLE_ROLES[path.suffix.lower()], table))
    grid = Micrograph(np.empty((1,) * len(drawing.axes)), drawing.axes, *grid_of(table)[1:])
    options = (
        drawing.options | (placement or placement_for(grid)) | {"name": name, "ndim": grid.ndim}
    )
    if drawing.whole_table is not None:
        show_info(f"{name}: {drawing.note}")
        options["metadata"] = {WHOLE_TABLE: drawing.whole_table}
    return drawing.data, options, drawing.kind
