"""napari's File → Save Selected Layers. napari has asked before it replaces a file."""

from typing import Any

import numpy as np
from napari import layers

from napari_micrograph.core import InputError
from napari_micrograph.files.images import save_image
from napari_micrograph.files.outlines import save_outlines
from napari_micrograph.files.tables import save_table
from napari_micrograph.widgets.layers_in import read_raster, read_table
from napari_micrograph.widgets.placement import layer_axes, placement_like


def write_image(path: str, data: Any, meta: dict[str, Any]) -> list[str]:
    return _write_raster(path, _rebuilt(data, meta, "image"))


def write_labels(path: str, data: Any, meta: dict[str, Any]) -> list[str]:
    return _write_raster(path, _rebuilt(data, meta, "labels"))


def write_shapes(path: str, data: Any, meta: dict[str, Any]) -> list[str]:
    save_outlines(_table(_rebuilt(data, meta, "shapes")), path, overwrite=True)
    return [path]


def write_points(path: str, data: Any, meta: dict[str, Any]) -> list[str]:
    save_table(_table(_rebuilt(data, meta, "points")), path, overwrite=True)
    return [path]


def write_measurements(path: str, data: Any, meta: dict[str, Any]) -> list[str]:
    table = meta["features"].rename(columns={"index": "label"})
    if table.empty:
        raise InputError(f"{meta['name']!r} has no measurements. Run Measure objects first.")
    values = table.drop(columns="label", errors="ignore")
    save_table(table[values.notna().any(axis=1)].convert_dtypes(), path, overwrite=True)
    return [path]


def _rebuilt(data: Any, meta: dict[str, Any], kind: str) -> Any:
    """A layer again, because napari hands writers only its parts."""
    return layers.Layer.create(data, meta, kind)


def _placement(layer: Any) -> dict[str, Any]:
    options = placement_like(layer, layer_axes(layer))
    options["units"] = [str(unit) for unit in options["units"]]
    return {name: np.asarray(value).tolist() for name, value in options.items()}


def _write_raster(path: str, layer: Any) -> list[str]:
    image, corner = read_raster(layer), layer.data_to_world(np.zeros(layer.ndim))
    origin = {
        axis: float(
            (position * unit).m_as("um")
            if axis in image.pixel_size and image.unit == "um"
            else position
        )
        for axis, position, unit in zip(image.sizes, corner, layer.units, strict=True)
    }
    is_labels = isinstance(layer, layers.Labels)
    save_image(
        image, path, labels=is_labels, overwrite=True, placement=_placement(layer), origin=origin
    )
    return [path]


def _table(layer: Any) -> Any:
    table = read_table(layer, layer).copy(deep=False)
    if "thinned_from" in table.attrs:
        raise InputError(f"{layer.name!r} is only a sample of the marks. Save the labels instead.")
    table.attrs = table.attrs | {"placement": _placement(layer)}
    return table
