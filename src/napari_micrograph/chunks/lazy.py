"""The driver for lazy input: a dask graph with a task per chunk."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize, overlap
from dask.graph_manipulation import bind

from napari_micrograph.chunks.tiling import Tiling, as_block
from napari_micrograph.core import Micrograph, current_job

# Below this side, dask spends more time on a chunk than most methods do.
_CHUNK_SIDE = 1024


def as_dask(image: Micrograph) -> da.Array:
    """The image's data as a dask array, in chunks that are whole multiples of the stored ones."""
    if isinstance(image.data, da.Array):
        return image.data
    stored = getattr(image.data, "chunks", (1,) * image.ndim)
    chunks = [
        -(-_CHUNK_SIDE // side) * side if axis in "YX" else side
        for axis, side in zip(image.axes, stored, strict=True)
    ]
    return da.from_array(image.data, chunks=chunks, name=False)


def compute(*collections: Any) -> tuple[Any, ...]:
    """`dask.compute`, with progress and cancellation."""
    job = current_job()

    def report(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
        done = len(state["finished"])
        job.report(done / (done + sum(len(state[k]) for k in ("ready", "waiting", "running"))))

    job.check()
    return dask.compute(*collections, callbacks=[(None, None, None, report, None)])


class Lazy:
    """The tiles of images of which at least one is lazy. They follow its chunks."""

    def __init__(self, images: Sequence[Micrograph], halo: dict[str, int]) -> None:
        leader = as_dask(next(image for image in images if image.is_lazy))
        self.chunks = [
            _spatial_chunks(chunks, halo[axis]) if axis in halo else (1,) * sum(chunks)
            for axis, chunks in zip(images[0].sizes, leader.chunks, strict=False)
        ]
        cuts = [[slice(*e) for e in pairwise(accumulate(c, initial=0))] for c in self.chunks]
        self.tiling = Tiling(dict(zip(images[0].sizes, cuts, strict=True)), halo)
        self.arrays = [
            as_dask(image).rechunk((*self.chunks, *image.shape[len(cuts) :])) for image in images
        ]

    def gather(self, function: Callable[..., Any]) -> list[Any]:
        return list(compute(self._summaries(function))[0].flat)

    def map(self, function: Callable[..., np.ndarray], like: Callable[[], np.ndarray]) -> Any:
        return self._mapped(function, like(), self.arrays)

    def two_passes(
        self,
        first: Callable[..., Any],
        merge: Callable[[list[Any]], Any],
        second: Callable[..., np.ndarray],
        like: Callable[[], np.ndarray],
    ) -> Any:
        merged = dask.delayed(partial(_merge, merge))(self._summaries(first))
        # Read the input again, or dask would keep all of it in memory until the merge is done.
        return self._mapped(second, like(), bind(self.arrays, merged), merged)

    def _summaries(self, function: Callable[..., Any]) -> da.Array:
        chunks = [(1,) * len(axis) for axis in self.chunks]
        return self._blockwise(partial(_boxed, function), chunks, np.dtype(object), self.arrays)

    def _mapped(
        self, function: Callable[..., Any], like: np.ndarray, arrays: list[da.Array], *shared: Any
    ) -> da.Array:
        chunks = [*self.chunks, *((n,) for n in like.shape[len(self.tiling.halo) :])]
        return self._blockwise(function, chunks, like.dtype, arrays, *shared)

    def _blockwise(
        self,
        function: Callable[..., Any],
        chunks: list[tuple[int, ...]],
        dtype: np.dtype,
        arrays: list[da.Array],
        *shared: Any,
    ) -> da.Array:
        ndim = len(self.chunks)
        depth = {
            i: self.tiling.halo.get(axis, 0) * (len(cuts) > 1)
            for i, (axis, cuts) in enumerate(self.tiling.cuts.items())
        }
        if any(depth.values()):
            arrays = [overlap(array, depth, "none", allow_rechunk=False) for array in arrays]
        index = tuple(range(ndim))
        # Colour axes get an index of their own, which the result lacks, so each is passed whole.
        inputs = [(a, (*index, *[-1 - i] * (a.ndim - ndim))) for i, a in enumerate(arrays)]
        return da.blockwise(
            partial(_run_chunk, function, self.tiling, len(arrays)),
            tuple(range(len(chunks))),
            *(dask.layers.ArrayBlockIdDep(tuple(self.chunks)), index),
            *(item for pair in [*inputs, *((s, None) for s in shared)] for item in pair),
            name=f"micrograph-{uuid4().hex}",
            new_axes={i: chunks[i] for i in range(ndim, len(chunks))},
            adjust_chunks=dict(enumerate(chunks)),
            align_arrays=False,
            concatenate=True,
            meta=np.empty((0,) * len(chunks), dtype),
        )


def _spatial_chunks(chunks: tuple[int, ...], halo: int) -> tuple[int, ...]:
    size = sum(chunks)
    return (size,) if halo >= size else ensure_minimum_chunksize(max(halo, 1), chunks)


def _run_chunk(
    function: Callable[..., np.ndarray],
    tiling: Tiling,
    count: int,
    index: tuple[int, ...],
    *arguments: Any,
) -> np.ndarray:
    frame_axes = tuple(i for i, axis in enumerate(tiling.cuts) if axis not in tiling.halo)
    blocks = [as_block(np.squeeze(block, frame_axes)) for block in arguments[:count]]
    return np.expand_dims(function(tiling.tile(index), *blocks, *arguments[count:]), frame_axes)


def _boxed(function: Callable[..., Any], tile: Any, *blocks: np.ndarray) -> np.ndarray:
    """A tile's summary as the single item of an array, so that dask can collect it."""
    box = np.empty((1,) * len(tile.core), object)
    box[(0,) * box.ndim] = function(tile, *blocks)
    return box


def _merge(merge: Callable[[list[Any]], Any], summaries: np.ndarray) -> Any:
    return merge(list(summaries.flat))
