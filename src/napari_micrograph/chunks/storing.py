"""Streaming an image into a zarr array, and making its pyramid."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from napari_micrograph.chunks.drivers import gather_tiles
from napari_micrograph.chunks.tiling import CHUNK_SIDE, Tile
from napari_micrograph.core import Micrograph

_SIDE, _COARSEST_SIDE = 512, 1024


def stored(image: Micrograph, path: Path, **options: Any) -> Micrograph:
    """Compute the image into a zarr array at `path`, and return it as it reads from there."""
    return stored_together([image], [path], **options)[0]


def stored_together(
    images: Sequence[Micrograph], paths: Sequence[Path], **options: Any
) -> list[Micrograph]:
    """Like `stored`, for images of one size, whose common steps are then computed only once."""
    results = [_created(image, path, **options) for image, path in zip(images, paths, strict=True)]
    if any(image.is_lazy for image in images):
        gather_tiles(partial(_write, results), *map(_in_whole_chunks, images, results))
    else:
        for image, result in zip(images, results, strict=True):
            result.data[...] = image.data
    return results


def _created(like: Micrograph, path: Path, *, lasting: bool = False, **options: Any) -> Micrograph:
    """A `lasting` array is packed tightly, and any other twice as fast."""
    import zarr  # slow to import
    from zarr.codecs import BloscCodec

    chunks = (
        min(n, _SIDE) if a in "YXS" else 1 for a, n in zip(like.axes, like.shape, strict=True)
    )
    array = zarr.create_array(
        path,
        shape=like.shape,
        dtype=like.dtype.newbyteorder("="),
        chunks=tuple(chunks),
        compressors=BloscCodec(cname="zstd" if lasting else "lz4", clevel=1 if lasting else 5),
        config={"write_empty_chunks": True},  # looking for empty ones takes longer than writing
        **options,
    )
    return like.with_data(array)


def _in_whole_chunks(image: Micrograph, target: Micrograph) -> Micrograph:
    """Each task owns whole chunks, so tasks need no lock, and one that is repeated does no harm."""
    from napari_micrograph.chunks.lazy import as_dask  # dask is slow to import

    data, sides = as_dask(image.data, image.axes), target.data.chunks
    if any(n % side for axis, side in zip(data.chunks, sides, strict=True) for n in axis[:-1]):
        data = data.rechunk(as_dask(target.data, image.axes).chunks)
    return image.with_data(data)


def _write(targets: Sequence[Micrograph], tile: Tile, *blocks: np.ndarray) -> None:
    where = tile.frame | dict(zip("YX", tile.core, strict=True))
    for target, block in zip(targets, blocks, strict=True):
        target.data[tuple(where.get(axis, slice(None)) for axis in target.axes)] = block


def stored_pyramid(
    image: Micrograph, folder: Path, *, labels: bool, **options: Any
) -> list[Micrograph]:
    """Store the levels 0, 1, … in `folder`, each made from the one before."""
    return pyramid_on(stored(image, folder / "0", **options), folder, labels=labels, **options)


def pyramid_on(base: Micrograph, folder: Path, *, labels: bool, **options: Any) -> list[Micrograph]:
    """`base`, which is stored already, and the levels 1, 2, … in `folder`."""
    levels = [base]
    for number in range(1, level_count(base)):
        levels.append(stored(halved(levels[-1], labels=labels), folder / str(number), **options))
    return levels


def level_count(image: Micrograph) -> int:
    return 1 + ((max(image.sizes["Y"], image.sizes["X"]) - 1) // _COARSEST_SIDE).bit_length()


def halved(image: Micrograph, *, labels: bool) -> Micrograph:
    """Half the height and width, rounded up: the mean of 2 × 2 pixels, or the first label."""
    axes = tuple(image.axes.index(axis) for axis in "YX")
    half = partial(halve, axes=axes, labels=labels)
    if not image.is_lazy:
        return image.with_data(half(image.data))
    from napari_micrograph.chunks.lazy import as_dask

    data = as_dask(image.data, image.axes).rechunk(dict.fromkeys(axes, CHUNK_SIDE))
    chunks = [tuple(-(-n // 2) for n in c) if i in axes else c for i, c in enumerate(data.chunks)]
    return image.with_data(data.map_blocks(half, chunks=chunks, meta=data._meta))


def halve(block: np.ndarray, axes: tuple[int, ...], labels: bool) -> np.ndarray:
    if labels or block.dtype == bool:
        return block[tuple(slice(None, None, 1 + (i in axes)) for i in range(block.ndim))].copy()
    mean, exact = block, np.result_type(block, np.float32)
    for axis in axes:
        lines = np.moveaxis(mean, axis, 0)
        if len(lines) % 2:
            lines = np.concatenate([lines, lines[-1:]])
        mean = np.moveaxis(np.add(lines[::2], lines[1::2], dtype=exact), 0, axis)
        mean /= 2
    return (mean if block.dtype.kind == "f" else np.rint(mean)).astype(block.dtype)
