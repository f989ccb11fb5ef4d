"""Writing tiled, pyramidal OME-TIFF."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from napari_micrograph.chunks import gather_tiles
from napari_micrograph.chunks.storing import halved, level_count, stored
from napari_micrograph.chunks.threads import WORKERS
from napari_micrograph.core import InputError, Micrograph, current_job
from napari_micrograph.files.image_file import NOTES_PREFIX

_TILE, _READ = 512, 4096


def write_tiff(image: Micrograph, path: Path, notes: dict[str, Any]) -> None:
    """The folder of `path` is used for scratch files."""
    levels = _levels(image, path.with_name(f"{path.name}.levels"), notes["labels"])
    dtype = _ome_type(levels[0])
    metadata: dict[str, Any] = {"axes": image.axes, "Description": NOTES_PREFIX + json.dumps(notes)}
    if image.unit == "um":
        metadata |= {f"PhysicalSize{axis}": size for axis, size in image.pixel_size.items()}
    big = np.prod(image.shape, dtype=float) * dtype.itemsize > 2**31
    with tifffile.TiffWriter(path, bigtiff=big, ome=True) as tiff:
        for number, level in enumerate(levels):
            tiff.write(
                _tiles(level, dtype),
                shape=level.shape,
                dtype=dtype,
                tile=(_TILE, _TILE),
                photometric="rgb" if "S" in image.axes else "minisblack",
                compression="zlib",
                compressionargs={"level": 1},
                maxworkers=WORKERS,
                buffersize=2**25,
                **{"subfiletype": 1}
                if number
                else {"subifds": len(levels) - 1, "metadata": metadata},
            )


def _levels(image: Micrograph, scratch: Path, labels: bool) -> list[Micrograph]:
    # Tiles are written in order, so a graph is first computed, once, into a folder.
    levels = [stored(image, scratch / "0") if hasattr(image.data, "dask") else image]
    for number in range(1, level_count(image)):
        half = halved(levels[-1], labels=labels)
        levels.append(stored(half, scratch / str(number)) if half.is_lazy else half)
    return levels


def _ome_type(image: Micrograph) -> np.dtype:
    """OME has no 64-bit integers, and few programs read its bits or half floats."""
    if image.dtype.kind in "iu" and image.dtype.itemsize == 8:
        ends = np.array(
            gather_tiles(lambda tile, block: (float(block.min()), float(block.max())), image)
        )
        dtype = np.dtype(np.int32 if ends.max() < 2**31 else np.uint32)
        if ends.min() < np.iinfo(dtype).min or ends.max() > np.iinfo(dtype).max:
            raise InputError("OME-TIFF cannot hold values beyond 32 bits. Save it as OME-Zarr.")
        return dtype
    return np.dtype({"?": "u1", "e": "f4"}.get(image.dtype.char, image.dtype)).newbyteorder("=")


def _tiles(image: Micrograph, dtype: np.dtype) -> Iterator[np.ndarray]:
    height, width = image.sizes["Y"], image.sizes["X"]
    planes = image.shape[: image.axes.index("Y")]
    for number, plane in enumerate(np.ndindex(planes)):
        for top in range(0, height, _TILE):
            current_job().report((number + top / height) / np.prod(planes))
            for start in range(0, width, _READ):
                part = image.data[(*plane, slice(top, top + _TILE), slice(start, start + _READ))]
                for left in range(0, part.shape[1], _TILE):
                    yield np.asarray(part[:, left : left + _TILE], dtype)
