"""The three ways to run a function over tiles, whether the data is in memory or lazy.

A tile function is called as ``function(tile, *blocks)``, with a read-only block of each image that
covers ``tile.outer``. A block is a plane, or a volume if `halo` has three entries.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from napari_micrograph.chunks.in_memory import InMemory
from napari_micrograph.chunks.tiling import Tile, Tiling, as_block
from napari_micrograph.core import InputError, Micrograph

Halo = int | Sequence[int]


def gather_tiles(
    function: Callable[..., Any], *images: Micrograph, halo: Halo = 0, side: int | None = None
) -> list[Any]:
    """What `function` returns for each tile, in scan order. Lazy images are read now.

    With a `side` of over twice the halo, the tiles are at most that wide and lie where they do
    whatever the chunks, for a function whose reach no halo covers.
    """
    return _driver(images, halo, side).gather(function)


def map_tiles(
    function: Callable[..., np.ndarray],
    *images: Micrograph,
    halo: Halo = 0,
    dtype: DTypeLike | None = None,
    shared: Any = None,
) -> Micrograph:
    """An image made of what `function` returns for each tile's core; lazy if an input is.

    The result may have a further last axis, which is taken for colour. Without a `dtype`, a lazy
    result learns its type by calling `function` on a small blank tile. Anything large that
    `function` needs should be `shared`: it follows the blocks, and reaches each worker only once.
    """
    extra = () if shared is None else (shared,)

    def like() -> np.ndarray:
        return np.empty(0, dtype) if dtype else _try_on_blank(function, images, halo, *extra)

    return _on_grid_of(images[0], _driver(images, halo).map(function, like, *extra))


def map_by_frame(
    functions: Sequence[Callable[..., np.ndarray]], *images: Micrograph, **options: Any
) -> Micrograph:
    """Like `map_tiles`, with a function for each of the first image's `frames`."""
    frames = [where for where, _ in images[0].frames()]
    by_index = {tuple(where.values()): f for where, f in zip(frames, functions, strict=True)}
    axes = list(frames[0])

    def apply(tile: Tile, *blocks: np.ndarray) -> np.ndarray:
        return by_index[tuple(tile.frame[axis] for axis in axes)](tile, *blocks)

    return map_tiles(apply, *images, **options)


def two_passes(
    first: Callable[..., Any],
    merge: Callable[[list[Any]], Any],
    second: Callable[..., np.ndarray],
    *images: Micrograph,
    halo: Halo,
    dtype: DTypeLike,
) -> Micrograph:
    """Gather with `first`, `merge` the summaries, and map ``second(tile, *blocks, merged)``.

    Both passes see the same tiles. For lazy images neither runs until the result is computed.
    """
    data = _driver(images, halo).two_passes(first, merge, second, lambda: np.empty(0, dtype))
    return _on_grid_of(images[0], data)


def loaded(image: Micrograph) -> Micrograph:
    """The image in memory, read with progress and cancellation."""
    return loaded_together([image])[0] if image.is_lazy else image


def loaded_together(images: Sequence[Micrograph]) -> list[Micrograph]:
    """Like `loaded`, for lazy images, whose common steps are then computed only once."""
    from napari_micrograph.chunks.lazy import as_dask  # dask is slow to import
    from napari_micrograph.chunks.scheduling import compute

    arrays = compute(*(as_dask(image.data, image.axes) for image in images))
    return [image.with_data(array) for image, array in zip(images, arrays, strict=True)]


def _driver(images: Sequence[Micrograph], halo: Halo, side: int | None = None) -> Any:
    grids = [tuple(image.sizes.values()) for image in images]
    if len(set(grids)) > 1:
        raise InputError(
            f"The inputs must have the same size, but have {' and '.join(map(str, grids))} pixels."
        )
    halos = _per_axis(halo)
    tiling = Tiling.fixed(images[0].sizes, halos, side) if side else None
    if not any(image.is_lazy for image in images):
        return InMemory(images, halos, tiling)
    from napari_micrograph.chunks.lazy import Lazy  # dask is slow to import

    return Lazy(images, halos, tiling)


def _per_axis(halo: Halo) -> dict[str, int]:
    sides = halo if isinstance(halo, Sequence) else (halo, halo)
    return dict(zip("ZYX"[-len(sides) :], map(int, sides), strict=True))


def _try_on_blank(
    function: Callable[..., np.ndarray], images: Sequence[Micrograph], halo: Halo, *shared: Any
) -> np.ndarray:
    axes = _per_axis(halo)
    shape = (8,) * len(axes)
    frame = {axis: 0 for axis in images[0].sizes if axis not in axes}
    blocks = [as_block(np.zeros(shape + i.shape[len(i.sizes) :], i.dtype)) for i in images]
    return function(Tile.of_plane(shape)._replace(frame=frame), *blocks, *shared)


def _on_grid_of(image: Micrograph, data: Any) -> Micrograph:
    axes = "".join(image.sizes)
    return image.with_data(data, axes + "S" * (data.ndim - len(axes)))
