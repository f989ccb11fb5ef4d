"""OME-Zarr: reading versions 0.4 and 0.5, and writing 0.5."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import yaozarrs
import zarr
from yaozarrs import v05

from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.chunks.lazy import as_dask
from napari_micrograph.chunks.storing import stored_pyramid
from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.core.micrograph import guess_axes
from napari_micrograph.files.image_file import FileArray, ImageFile, checked_notes, micrometres_in

_KINDS = {"T": "time", "C": "channel", "S": "channel", **dict.fromkeys("ZYX", "space")}


def read_zarr(path: Path) -> ImageFile:
    root = zarr.open(path, mode="r")
    if isinstance(root, zarr.Array):
        return ImageFile([Micrograph(_named_on_error(path, root), guess_axes(root.shape))])
    attributes: dict[str, Any] = dict(root.attrs)
    if "bioformats2raw.layout" in attributes.get("ome", attributes):
        return read_zarr(path / "0")
    if "multiscales" not in attributes.get("ome", attributes):
        raise InputError(f"{path} holds no image itself. Open one of the images inside it.")
    with warnings.catch_warnings(action="ignore"):  # about matters of style in other people's files
        model = v05.Image if "ome" in attributes else yaozarrs.v04.Image
        pyramid = model.model_validate(attributes.get("ome", attributes)).multiscales[0]
    notes = checked_notes(attributes.get("micrograph", {}), path)
    letters = {"time": "T", "channel": "S" if "S" in notes.get("axes", "") else "C"}
    spatial = iter("ZYX"[-sum(axis.type == "space" for axis in pyramid.axes) :])
    axes = "".join(
        next(spatial)
        if axis.type == "space"
        else letters.get(axis.type or "", axis.name[0].upper())
        for axis in pyramid.axes
    )
    scale, origin = np.ones(len(axes)), np.zeros(len(axes))
    for step in [
        *pyramid.datasets[0].coordinateTransformations,
        *(pyramid.coordinateTransformations or []),
    ]:
        factor = getattr(step, "scale", 1)
        scale, origin = scale * factor, origin * factor + getattr(step, "translation", 0)
    units = {
        a: micrometres_in(axis.unit or "pixel")
        for a, axis in zip(axes, pyramid.axes, strict=True)
        if a in "ZYX"
    }
    pixel_size = {a: scale[axes.index(a)] * unit for a, unit in units.items() if unit}
    levels = [
        _in_order(
            _named_on_error(path, root[dataset.path]), axes, notes.get("axes", axes), pixel_size
        )
        for dataset in pyramid.datasets
    ]
    found = {"labels": "image-label" in attributes.get("ome", attributes)}
    shifts = {a: origin[axes.index(a)] * (unit or 1) for a, unit in units.items()}
    return ImageFile(levels, {**found, "origin": shifts, **notes})


def _named_on_error(path: Path, array: Any) -> FileArray:
    return FileArray(path, array.shape, array.dtype, array.chunks, array.__getitem__)


def _in_order(data: Any, axes: str, wanted: str, pixel_size: dict[str, float]) -> Micrograph:
    if axes != wanted:
        data = as_dask(data, axes).transpose([axes.index(axis) for axis in wanted])
    return Micrograph(data, wanted, pixel_size if {"Y", "X"} <= pixel_size.keys() else {})


def write_zarr(image: Micrograph, path: Path, notes: dict[str, Any]) -> None:
    axes = "".join(
        sorted(image.axes, key=lambda axis: "T-ZYX".find(axis if axis in "TZYX" else "-"))
    )
    if len(axes.strip("TZYX")) > 1:
        raise InputError(f"OME-Zarr cannot hold the axes {image.axes}. Save it as OME-TIFF.")
    data = as_micrograph(image).data.transpose([image.axes.index(axis) for axis in axes])
    names = [axis.lower() for axis in axes.replace("S", "C")]
    planes = replace(image, data=data, axes=axes.replace("S", "C"))
    levels = list(
        stored_pyramid(planes, path, labels=notes["labels"], lasting=True, dimension_names=names)
    )
    sizes = image.pixel_size if image.unit == "um" else {}
    described = [
        {"name": name, "type": _KINDS.get(axis, "other")}
        | ({"unit": "micrometer"} if axis in sizes else {})
        for axis, name in zip(axes, names, strict=True)
    ]

    def dataset(number: int) -> dict[str, Any]:
        steps = np.array([sizes.get(axis, 1.0) for axis in axes])
        factors = np.array([2**number if axis in "YX" else 1 for axis in axes])
        # A mean of 2 × 2 pixels lies between them; a label is that of the first.
        shifts = np.array([notes.get("origin", {}).get(axis, 0.0) for axis in axes])
        shifts += steps * (factors - 1) / 2 * (not notes["labels"])
        transforms = [
            {"type": "scale", "scale": (steps * factors).tolist()},
            {"type": "translation", "translation": shifts.tolist()},
        ]
        return {"path": str(number), "coordinateTransformations": transforms}

    pyramid = {"axes": described, "datasets": [dataset(number) for number in range(len(levels))]}
    ome = v05.Image.model_validate({"multiscales": [pyramid]}).model_dump(
        mode="json", exclude_none=True
    )
    ome |= {"image-label": {}} if notes["labels"] else {}
    zarr.open_group(path, mode="a").attrs.update(ome=ome, micrograph=notes | {"axes": image.axes})
