"""Writing tiled, pyramidal OME-TIFF."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from imagecodecs import deflate_encode, zlibng_encode

from napari_micrograph.chunks import even_slices, gather_tiles, run_threads
from napari_micrograph.chunks.parked import Parked
from napari_micrograph.chunks.storing import halve, level_count, stored
from napari_micrograph.chunks.threads import WORKERS
from napari_micrograph.core import InputError, Job, Micrograph, current_job
from napari_micrograph.files.image_file import NOTES_PREFIX

_TILE, _READ = 512, 4096
_Place = tuple[int, ...]  # a part's plane, row and column


def write_tiff(image: Micrograph, path: Path, notes: dict[str, Any]) -> None:
    """The folder of `path` is used for scratch files."""
    if hasattr(image.data, "dask"):  # tiles are written in order, so a graph is computed first
        image = stored(image, path.with_name(f"{path.name}.whole"))
    dtype, count = _ome_type(image), level_count(image)
    pyramid = _Pyramid(image, dtype, notes["labels"])
    metadata: dict[str, Any] = {"axes": image.axes, "Description": NOTES_PREFIX + json.dumps(notes)}
    if image.unit == "um":
        metadata |= {f"PhysicalSize{axis}": size for axis, size in image.pixel_size.items()}
    big = np.prod(image.shape, dtype=float) * dtype.itemsize > 2**31
    with tifffile.TiffWriter(path, bigtiff=big, ome=True) as tiff:
        for number in range(count):
            tiff.write(
                pyramid.tiles(is_last=number == count - 1),
                shape=pyramid.shape,
                dtype=dtype,
                tile=(_TILE, _TILE),
                photometric="rgb" if "S" in image.axes else "minisblack",
                compression="zlib",
                **{"subfiletype": 1} if number else {"subifds": count - 1, "metadata": metadata},
            )
            pyramid.go_up()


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


class _Pyramid:
    """Compresses one level after the other, and halves each part on the way for the next."""

    def __init__(self, image: Micrograph, dtype: np.dtype, labels: bool) -> None:
        self.shape, self._y = image.shape, image.axes.index("Y")
        self._data, self._dtype, self._labels = image.data, dtype, labels
        self._parts: dict[_Place, Parked] = {}
        self._halves: dict[_Place, Parked] = {}

    def tiles(self, is_last: bool) -> Iterator[bytes]:
        planes, (height, width) = self.shape[: self._y], self.shape[self._y : self._y + 2]
        places = list(np.ndindex(*planes, -(-height // _TILE), -(-width // _READ)))
        job = current_job()
        for batch in even_slices(len(places), 4 * WORKERS):
            job.report(batch.start / len(places))
            with Job():  # a batch's own progress would restart the bar
                parts = run_threads(partial(self._compressed, is_last), places[batch])
            yield from chain.from_iterable(parts)

    def go_up(self) -> None:
        self._parts, self._halves = self._halves, {}
        self.shape = tuple(
            -(-n // 2) if axis - self._y in (0, 1) else n for axis, n in enumerate(self.shape)
        )

    def _compressed(self, is_last: bool, place: _Place) -> list[bytes]:
        part = self._part(*place)
        if not is_last:
            self._halves[place] = Parked.of(halve(part, (0, 1), self._labels))
        # On labels zlib-ng is several times as fast; on noise it would hardly compress.
        encode = zlibng_encode if self._labels else deflate_encode
        tiles = []
        for left in range(0, part.shape[1], _TILE):
            tile = np.zeros((_TILE, _TILE, *part.shape[2:]), self._dtype)
            tile[: len(part), : part.shape[1] - left] = part[:, left : left + _TILE]
            tiles.append(bytes(encode(tile.tobytes(), 1)))
        return tiles

    def _part(self, *place: int) -> np.ndarray:
        *plane, row, column = place
        if not self._parts:
            rows = slice(row * _TILE, (row + 1) * _TILE)
            return np.asarray(self._data[*plane, rows, column * _READ : (column + 1) * _READ])
        quarters = [
            [self._parts.get((*plane, 2 * row + y, 2 * column + x)) for x in (0, 1)] for y in (0, 1)
        ]
        return np.vstack(
            [np.hstack([q.block() for q in pair if q]) for pair in quarters if pair[0]]
        )
