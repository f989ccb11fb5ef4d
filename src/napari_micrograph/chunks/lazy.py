"""The driver for lazy input: a dask graph with a task per chunk."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any
from uuid import uuid4
from weakref import WeakValueDictionary

import dask
import dask.array as da
import numpy as np
from dask.array.overlap import ensure_minimum_chunksize
from dask.core import flatten
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.layers import ArrayBlockIdDep

from napari_micrograph.chunks.halos import with_halos
from napari_micrograph.chunks.parked import Parked
from napari_micrograph.chunks.scheduling import compute
from napari_micrograph.chunks.threads import on_one_thread
from napari_micrograph.chunks.tiling import CHUNK_SIDE, Tile, Tiling, as_block
from napari_micrograph.core import Micrograph

# The files behind the dask arrays that `as_dask` made, by the arrays' names.
_stores: WeakValueDictionary[str, Any] = WeakValueDictionary()


def as_dask(data: Any, axes: str) -> da.Array:
    """Any array as a dask array, in chunks that are whole multiples of the stored ones."""
    if isinstance(data, da.Array):
        return data
    stored = getattr(data, "chunks", (1,) * len(axes))
    sides = dict(zip(axes, stored, strict=True))
    sides["X"] *= max(1, CHUNK_SIDE // sides["X"])
    sides["Y"] *= max(1, min(CHUNK_SIDE, CHUNK_SIDE**2 // sides["X"]) // sides["Y"])
    meta = np.empty((0,) * len(axes), data.dtype)
    array = da.from_array(data, tuple(sides.values()), name=False, meta=meta)
    if not isinstance(data, np.ndarray):
        _stores[array.name] = data
    return array


class Lazy:
    """The tiles of images of which at least one is lazy. By default they follow its chunks."""

    def __init__(
        self, images: Sequence[Micrograph], halo: dict[str, int], tiling: Tiling | None
    ) -> None:
        arrays = [as_dask(image.data, image.axes) for image in images]
        leader = next(a for a, image in zip(arrays, images, strict=True) if image.is_lazy)
        self.tiling = tiling or _following(leader, images[0].sizes, halo)
        self.chunks = tuple(
            tuple(cut.stop - cut.start for cut in cuts) for cuts in self.tiling.cuts.values()
        )
        # A task reads a file's halo itself. Passing halos between tasks holds rows of chunks.
        self.inputs = [
            _once(_stores[a.name]) if a.name in _stores else self._overlapped(a) for a in arrays
        ]

    def gather(self, function: Callable[..., Any]) -> list[Any]:
        return list(compute(self._boxes(function))[0].flat)

    def map(
        self, function: Callable[..., np.ndarray], like: Callable[[], np.ndarray], *shared: Any
    ) -> Any:
        return self._image(function, like(), self.inputs, [_once(item) for item in shared])

    def two_passes(
        self,
        first: Callable[..., Any],
        merge: Callable[[list[Any]], Any],
        second: Callable[..., np.ndarray],
        like: Callable[[], np.ndarray],
    ) -> Any:
        # Left to itself, dask would keep all of the input in memory until the merge is done.
        boxes = self._boxes(partial(_summarise_and_park, first))
        summaries = boxes.map_blocks(_summary, meta=boxes._meta)
        # `dask.delayed` would optimise the whole graph now, which takes minutes for many chunks.
        name = f"merge-{uuid4().hex}"
        task = {name: (partial(_merge, merge), list(flatten(summaries.__dask_keys__())))}
        merged = Delayed(name, HighLevelGraph.from_collections(name, task, [summaries]))
        return self._image(partial(_resume, second), like(), [boxes], [merged])

    def _overlapped(self, array: da.Array) -> da.Array:
        array = array.rechunk((*self.chunks, *array.shape[len(self.chunks) :]))
        depths = [
            self.tiling.halo.get(axis, 0) * (len(cuts) > 1)
            for axis, cuts in self.tiling.cuts.items()
        ]
        colours = [0] * (array.ndim - len(depths))
        return with_halos(array, depths + colours) if any(depths) else array

    def _boxes(self, function: Callable[..., Any]) -> da.Array:
        """An array with one item per tile: what `function` returns for it."""
        chunks = [(1,) * len(axis) for axis in self.chunks]
        return self._blockwise(partial(_boxed, function), chunks, np.dtype(object), self.inputs, [])

    def _image(
        self, function: Callable[..., Any], like: np.ndarray, inputs: list, shared: list
    ) -> da.Array:
        chunks = [*self.chunks, *((n,) for n in like.shape[len(self.tiling.halo) :])]
        return self._blockwise(function, chunks, like.dtype, inputs, shared)

    def _blockwise(
        self,
        function: Callable[..., Any],
        chunks: list,
        dtype: np.dtype,
        inputs: list,
        shared: list,
    ) -> da.Array:
        grid = tuple(range(len(self.chunks)))
        arguments: list[Any] = [ArrayBlockIdDep(self.chunks), grid]
        for number, item in enumerate([*inputs, *shared]):
            # A colour axis gets an index of its own, which the result lacks, so it is passed whole.
            is_array = isinstance(item, da.Array)
            arguments += [item, (*grid, -1 - number)[: item.ndim] if is_array else None]
        is_store = [not isinstance(item, da.Array) for item in inputs]
        return da.blockwise(
            partial(_run_chunk, function, self.tiling, is_store),
            tuple(range(len(chunks))),
            *arguments,
            name=f"micrograph-{uuid4().hex}",
            new_axes={i: chunks[i] for i in range(len(grid), len(chunks))},
            adjust_chunks=dict(enumerate(chunks)),
            align_arrays=False,
            concatenate=True,
            meta=np.empty((0,) * len(chunks), dtype),
        )


def _once(item: Any) -> Any:
    """`item` as one node of the graph, so that it reaches each worker only once."""
    return dask.delayed(item, f"shared-{uuid4().hex}", traverse=False)


def _following(array: da.Array, axes: Iterable[str], halo: dict[str, int]) -> Tiling:
    cuts = {}
    for axis, chunks in zip(axes, array.chunks, strict=False):
        sides = _spatial_chunks(chunks, halo[axis]) if axis in halo else (1,) * sum(chunks)
        cuts[axis] = [slice(*ends) for ends in pairwise(accumulate(sides, initial=0))]
    return Tiling(cuts, halo)


def _spatial_chunks(chunks: tuple[int, ...], halo: int) -> tuple[int, ...]:
    size = sum(chunks)
    return (size,) if halo >= size else ensure_minimum_chunksize(max(halo, 1), chunks)


def _run_chunk(
    function: Callable[..., np.ndarray],
    tiling: Tiling,
    is_store: list[bool],
    index: tuple[int, ...],
    *arguments: Any,
) -> np.ndarray:
    tile = tiling.tile(index)
    frame_axes = tuple(i for i, axis in enumerate(tiling.cuts) if axis not in tiling.halo)
    blocks = [
        as_block(item[tiling.locate(tile, tile.outer)] if stored else np.squeeze(item, frame_axes))
        for item, stored in zip(arguments, is_store, strict=False)
    ]
    with on_one_thread(any(len(cuts) > 1 for cuts in tiling.cuts.values())):
        return np.expand_dims(function(tile, *blocks, *arguments[len(blocks) :]), frame_axes)


def _boxed(function: Callable[..., Any], tile: Tile, *blocks: np.ndarray) -> np.ndarray:
    box = np.empty((1,) * len(tile.core), object)
    box[(0,) * box.ndim] = function(tile, *blocks)
    return box


def _summarise_and_park(first: Callable[..., Any], tile: Tile, *blocks: np.ndarray) -> tuple:
    return first(tile, *blocks), [Parked.of(block) for block in blocks]


def _summary(box: np.ndarray) -> np.ndarray:
    return np.frompyfunc(lambda pair: pair[0], 1, 1)(box)


def _merge(merge: Callable[[list[Any]], Any], summaries: list[np.ndarray]) -> Any:
    return merge([box.item() for box in summaries])


def _resume(second: Callable[..., np.ndarray], tile: Tile, box: np.ndarray, merged: Any) -> Any:
    return second(tile, *(parked.block() for parked in box.item()[1]), merged)
