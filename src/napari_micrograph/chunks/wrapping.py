"""Tiles of an image whose opposite borders meet."""

from collections.abc import Callable, Sequence

import numpy as np

from napari_micrograph.chunks.drivers import map_tiles
from napari_micrograph.core import Micrograph


def map_wrapped_tiles(
    function: Callable[..., np.ndarray], image: Micrograph, *, halo: Sequence[int]
) -> Micrograph:
    """Like `map_tiles`, but the halo goes on at the opposite border. Tiles' positions shift."""
    margins = {a: n for a, n in zip("ZYX"[-len(halo) :], halo, strict=True) if n}
    padded = image
    for axis, margin in margins.items():
        # Slices keep a lazy image's chunks, and np.pad fails on one that is thinner than its halo.
        laps, rest = divmod(margin, length := image.sizes[axis])
        cuts = [slice(length - rest, length), *[slice(length)] * (2 * laps + 1), slice(rest)]
        parts = [padded.select({axis: cut}).data for cut in (cuts if rest else cuts[1:-1])]
        padded = padded.with_data(np.concatenate(parts, image.axes.index(axis)))
    result = map_tiles(function, padded, halo=halo)
    return result.select({axis: slice(margin, -margin) for axis, margin in margins.items()})
