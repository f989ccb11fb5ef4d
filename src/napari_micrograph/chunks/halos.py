"""Giving each chunk of a dask array a halo from its neighbours.

dask's own `overlap` writes out the tasks of all chunks to compute any one, which takes 20 seconds
for 150,000 chunks. This layer makes only the tasks that are asked for.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import product
from math import prod
from operator import add
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph, Layer, MaterializedLayer
from dask.task_spec import Task, TaskRef


def with_halos(array: da.Array, depths: Sequence[int]) -> da.Array:
    """Halos stop at the array's border. No chunk may be thinner than its axis's depth."""
    name = f"halos-{uuid4().hex}"
    # Neighbours depend on the rims alone, so that whole chunks neither wait nor travel for them.
    rims = array.map_blocks(
        partial(_rims, depths), name=f"rims-{uuid4().hex}", meta=np.empty((0,) * array.ndim, object)
    )
    layer = _Halos(name, array.name, rims.name, array.numblocks, depths)
    chunks = [
        tuple(n + depth * ((i > 0) + (i < len(sides) - 1)) for i, n in enumerate(sides))
        for sides, depth in zip(array.chunks, depths, strict=True)
    ]
    graph = HighLevelGraph.from_collections(name, layer, [array, rims])
    return da.Array(graph, name, chunks, meta=array._meta)


class _Halos(Layer):
    has_legacy_tasks = False

    def __init__(
        self, name: str, chunks: str, rims: str, grid: tuple[int, ...], depths: Sequence[int]
    ) -> None:
        super().__init__()
        self.name, self.chunks, self.rims, self.grid = name, chunks, rims, grid
        self.steps = _steps(depths)

    def __getitem__(self, key: Any) -> Task:
        if key not in self:
            raise KeyError(key)
        index = key[1:]
        options = [
            [step for step in steps if 0 <= i + step < n]
            for steps, i, n in zip(self.steps, index, self.grid, strict=True)
        ]
        parts = [
            TaskRef((self.rims if any(step) else self.chunks, *map(add, step, index)))
            for step in product(*options)
        ]
        return Task(key, partial(_joined, options), *parts)

    def __contains__(self, key: Any) -> bool:
        return isinstance(key, tuple) and key[0] == self.name

    def __iter__(self) -> Iterator[tuple]:
        return product([self.name], *map(range, self.grid))

    def __len__(self) -> int:
        return prod(self.grid)

    def is_materialized(self) -> bool:
        return False

    def get_output_keys(self) -> set[tuple]:
        return set(self)

    def cull(self, keys: set, all_hlg_keys: Collection) -> tuple[Layer, dict]:
        tasks = {key: self[key] for key in keys if key in self}
        return MaterializedLayer(tasks), {key: set(t.dependencies) for key, t in tasks.items()}


def _steps(depths: Sequence[int]) -> list[tuple[int, ...]]:
    return [(-1, 0, 1) if depth else (0,) for depth in depths]


def _rims(depths: Sequence[int], block: np.ndarray) -> dict[tuple[int, ...], np.ndarray]:
    """What each neighbour needs of the block, by its step from that neighbour."""
    cuts = [{-1: slice(-depth, None), 0: slice(None), 1: slice(depth)} for depth in depths]
    return {
        step: np.array(block[tuple(cut[s] for cut, s in zip(cuts, step, strict=True))])
        for step in product(*_steps(depths))
        if any(step)
    }


def _joined(options: list[list[int]], *parts: Any) -> np.ndarray:
    blocks = np.empty(len(parts), object)
    for number, (step, part) in enumerate(zip(product(*options), parts, strict=True)):
        blocks[number] = part[step] if any(step) else np.asarray(part)
    return np.block(blocks.reshape([len(steps) for steps in options]).tolist())
