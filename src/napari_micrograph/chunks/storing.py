"""Streaming an image into a zarr array, and making its pyramid."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from napari_micrograph.chunks.drivers import gather_tiles
from napari_micrograph.chunks.tiling import Tile
from napari_micrograph.core import Micrograph

_SIDE, _COARSEST_SIDE = 512, 1024


def stored(image: Micrograph, path: Path, **options: Any) -> Micrograph:
    """Compute the image into a zarr array at `path`, and return it as it reads from there."""
    import zarr  # with dask, slow to import, and an image in memory needs neither
    from zarr.codecs import BloscCodec

    from napari_micrograph.chunks.lazy import as_dask

    chunks = [
        min(n, _SIDE) if a in "YXS" else 1 for a, n in zip(image.axes, image.shape, strict=True)
    ]
    target = zarr.create_array(
        path,
        shape=image.shape,
        dtype=image.dtype.newbyteorder("="),
        chunks=tuple(chunks),
        compressors=BloscCodec(cname="zstd", clevel=1),
        config={"write_empty_chunks": True},  # looking for empty ones takes longer than writing
        **options,
    )
    if image.is_lazy:
        # Each task owns whole chunks, so tasks need no lock, and one that is repeated does no harm.
        data = as_dask(image.data, image.axes)
        if any(n % side for axis, side in zip(data.chunks, chunks, strict=True) for n in axis[:-1]):
            data = data.rechunk(as_dask(target, image.axes).chunks)
        gather_tiles(partial(_write, target, image.axes), image.with_data(data))
    else:
        target[...] = image.data
    return image.with_data(target)


def _write(target: Any, axes: str, tile: Tile, block: np.ndarray) -> None:
    where = tile.frame | dict(zip("YX", tile.core, strict=True))
    target[tuple(where.get(axis, slice(None)) for axis in axes)] = block


def stored_pyramid(
    image: Micrograph, folder: Path, *, labels: bool, **options: Any
) -> Iterator[Micrograph]:
    """Store the levels 0, 1, … in `folder`, each made from the one before."""
    level = stored(image, folder / "0", **options)
    for number in range(1, level_count(image)):
        yield level
        level = stored(halved(level, labels=labels), folder / str(number), **options)
    yield level


def level_count(image: Micrograph) -> int:
    return 1 + ((max(image.sizes["Y"], image.sizes["X"]) - 1) // _COARSEST_SIDE).bit_length()


def halved(image: Micrograph, *, labels: bool) -> Micrograph:
    """Half the height and width, rounded up: the mean of 2 × 2 pixels, or the first label."""
    axes = tuple(image.axes.index(axis) for axis in "YX")
    halve = partial(_halve, axes=axes, labels=labels)
    if not image.is_lazy:
        return image.with_data(halve(image.data))
    from napari_micrograph.chunks.lazy import CHUNK_SIDE, as_dask

    data = as_dask(image.data, image.axes).rechunk(dict.fromkeys(axes, CHUNK_SIDE))
    chunks = [tuple(-(-n // 2) for n in c) if i in axes else c for i, c in enumerate(data.chunks)]
    return image.with_data(data.map_blocks(halve, chunks=chunks, meta=data._meta))


def _halve(block: np.ndarray, axes: tuple[int, ...], labels: bool) -> np.ndarray:
    if labels or block.dtype == bool:
        return block[tuple(slice(None, None, 1 + (i in axes)) for i in range(block.ndim))].copy()
    mean = block.astype(np.result_type(block, np.float32))
    for axis in axes:
        first = np.arange(0, block.shape[axis], 2)
        mean = (mean.take(first, axis) + mean.take(first + 1, axis, mode="clip")) / 2
    return (mean if block.dtype.kind == "f" else np.rint(mean)).astype(block.dtype)
