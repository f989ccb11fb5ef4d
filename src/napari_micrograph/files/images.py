"""Opening and saving images of any supported format."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from napari_micrograph.chunks import loaded
from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.core.method import main_result
from napari_micrograph.files.atomic import written_whole
from napari_micrograph.files.image_file import NOTES_VERSION, FileArray, ImageFile, reading

__all__ = ["open_image", "save_image"]

TIFF_SUFFIXES = (".tif", ".tiff", ".btf", ".tf8")
IMAGE_SUFFIXES = (*TIFF_SUFFIXES, ".png", ".jpg", ".jpeg", ".bmp")
MOST_LOADED_PIXELS = 2**25


def open_image(path: str | Path) -> Micrograph:
    """Open a TIFF, OME-Zarr, PNG, JPEG or BMP image, or a folder of slices.

    TIFF, OME-Zarr and folders are lazy: ``data`` is a dask array, and pixels are read when needed.
    The image has the axes and pixel size that its file states, and shows what a person would see.
    An FEI information bar lies outside its ``region``.
    """
    return as_micrograph(read_image_file(Path(path)).levels[0])


def read_image_file(path: Path) -> ImageFile:
    """All levels of an image. A reader is imported only when needed, because that is slow."""
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    path = path.absolute()
    with reading(path):
        if is_zarr(path):
            from napari_micrograph.files.ome_zarr import read_zarr

            file = read_zarr(path)
        elif path.is_dir():
            file = _read_slices(path)
        elif path.suffix.lower() in TIFF_SUFFIXES:
            from napari_micrograph.files.tiff import read_tiff

            file = read_tiff(path)
        elif path.suffix.lower() in IMAGE_SUFFIXES:
            from napari_micrograph.files.pictures import read_picture

            file = read_picture(path)
        else:
            raise InputError(f"Cannot read {path}. Convert it to TIFF, OME-Zarr, PNG or JPEG.")
        if "region" in file.notes:
            import shapely

            file.levels[0] = file.levels[0].within(shapely.from_wkt(file.notes["region"]))
    return file


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def images_in(folder: Path) -> list[Path]:
    """The images in a folder, with 2 before 10. Hidden files are left out."""

    def natural(path: Path) -> list[Any]:
        parts = re.split(r"(\d+)", path.name.lower())
        return [int(part) if i % 2 else part for i, part in enumerate(parts)]

    found = (p for p in folder.iterdir() if p.suffix.lower() in IMAGE_SUFFIXES or is_zarr(p))
    if paths := sorted((path for path in found if not path.name.startswith(".")), key=natural):
        return paths
    raise InputError(f"The folder {folder} holds no TIFF, OME-Zarr, PNG or JPEG image.")


def _read_slices(folder: Path) -> ImageFile:
    paths = images_in(folder)
    first = read_image_file(paths[0]).levels[0]
    axis = next(axis for axis in "ZTRQ" if axis not in first.axes)
    chunks = getattr(first.data, "chunksize", getattr(first.data, "chunks", first.shape))
    read = partial(_read_stack, paths, first.shape, first.dtype)
    data = FileArray(folder, (len(paths), *first.shape), first.dtype, (1, *chunks), read)
    return ImageFile([first.with_data(data, axis + first.axes)])


def _read_stack(paths: list[Path], shape: tuple, dtype: np.dtype, index: Any) -> np.ndarray:
    which, *within = index if isinstance(index, tuple) else (index,)

    def read(path: Path) -> np.ndarray:
        image = read_image_file(path).levels[0]
        if (image.shape, image.dtype) != (shape, dtype):
            raise InputError(
                f"{path} is {image.shape} {image.dtype}, unlike the first slice, {shape} {dtype}."
            )
        part = image.data[tuple(within)]
        return part.compute(scheduler="synchronous") if hasattr(part, "dask") else part

    return (
        np.stack([read(p) for p in paths[which]])
        if isinstance(which, slice)
        else read(paths[which])
    )


def save_image(
    image: Any,
    path: str | Path,
    *,
    labels: bool | None = None,
    overwrite: bool = False,
    **notes: Any,
) -> None:
    """Write a calibrated pyramid, as OME-Zarr (``*.zarr``) or OME-TIFF (``*.tif``).

    A lazy image is streamed. The file appears whole or not at all, and replaces another only with
    `overwrite`. With `labels`, coarser levels keep ids instead of averaging; by default, booleans
    and integers of 32 bits or more are labels.
    """
    image, path = main_result(image), Path(path)
    image = image if isinstance(image, Micrograph) else Micrograph(image)
    if path.suffix.lower() == ".zarr":
        from napari_micrograph.files.ome_zarr import write_zarr as write
    elif path.suffix.lower() in TIFF_SUFFIXES:
        from napari_micrograph.files.ome_tiff import write_tiff as write
    else:
        raise InputError(f"Cannot tell a format from {path.name}. End it in .ome.zarr or .ome.tif.")
    if path.is_dir() and not is_zarr(path):
        raise InputError(f"{path} is a folder of other files. Choose another name.")
    if labels is None:
        labels = image.dtype == bool or (image.dtype.kind in "iu" and image.dtype.itemsize >= 4)
    notes |= {"version": NOTES_VERSION, "labels": bool(labels)}
    if image.region is not None:
        notes["region"] = image.region.wkt
    with written_whole(path, overwrite=overwrite) as scratch:
        write(image, scratch, notes)


def loaded_if_small(image: Micrograph) -> Micrograph:
    """In memory, methods are faster and labels can be painted."""
    return loaded(image) if np.prod(image.shape, dtype=float) <= MOST_LOADED_PIXELS else image
