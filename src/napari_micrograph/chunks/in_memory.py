"""The driver for NumPy input: a thread pool that writes into one output."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from napari_micrograph.chunks.threads import run_threads
from napari_micrograph.chunks.tiling import Tile, Tiling, as_block
from napari_micrograph.core import Micrograph


class InMemory:
    """The tiles of images that are in memory."""

    def __init__(
        self, images: Sequence[Micrograph], halo: dict[str, int], tiling: Tiling | None
    ) -> None:
        self.arrays = [image.data for image in images]
        self.tiling = tiling or Tiling.for_memory(images[0].sizes, halo)

    def gather(self, function: Callable[..., Any]) -> list[Any]:
        return run_threads(lambda tile: function(tile, *self._blocks(tile)), self.tiling.tiles())

    def map(
        self, function: Callable[..., np.ndarray], like: Callable[[], np.ndarray], *shared: Any
    ) -> Any:
        outputs: list[np.ndarray] = []
        lock = threading.Lock()

        def fill(tile: Tile, *blocks: np.ndarray) -> None:
            result = function(tile, *blocks, *shared)
            with lock:  # the first result tells the type, so `like` need not be run
                if not outputs:
                    shape = (*self.tiling.sizes.values(), *result.shape[len(tile.core) :])
                    outputs.append(np.empty(shape, result.dtype))
            outputs[0][self.tiling.locate(tile, tile.core)] = result

        self.gather(fill)
        return outputs[0]

    def two_passes(
        self,
        first: Callable[..., Any],
        merge: Callable[[list[Any]], Any],
        second: Callable[..., np.ndarray],
        like: Callable[[], np.ndarray],
    ) -> Any:
        return self.map(second, like, merge(self.gather(first)))

    def _blocks(self, tile: Tile) -> list[np.ndarray]:
        index = self.tiling.locate(tile, tile.outer)
        return [as_block(array[index]) for array in self.arrays]
