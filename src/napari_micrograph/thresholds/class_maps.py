"""From each class's probability to what a classifier returns."""

from functools import partial

import numpy as np

from napari_micrograph.chunks import Tile, map_tiles
from napari_micrograph.core import Micrograph
from napari_micrograph.core.kernel import kernel


def labels_and_maps(probabilities: Micrograph, values: np.ndarray) -> tuple[Micrograph, Micrograph]:
    """The value of the likeliest class, or 0 for NaN; and the maps with their last axis first."""
    axis = next(axis for axis in "CKL" if axis not in probabilities.axes)
    return (
        map_tiles(partial(_most_probable, values), probabilities, dtype=values.dtype),
        probabilities.with_data(
            np.moveaxis(probabilities.data, -1, 0), axis + probabilities.axes[:-1]
        ),
    )


def _most_probable(values: np.ndarray, tile: Tile, probabilities: np.ndarray) -> np.ndarray:
    winners = _winners(probabilities.reshape(-1, len(values)))
    return np.insert(values, 0, 0).take(winners).reshape(probabilities.shape[:2])


@kernel
def _winners(rows: np.ndarray) -> np.ndarray:
    """Counted from 1. NumPy's argmax is slow along a short last axis."""
    winners = np.zeros(len(rows), np.intp)
    for i in range(len(rows)):
        best = np.float32(-1)
        for k in range(rows.shape[1]):
            if rows[i, k] > best:
                best, winners[i] = rows[i, k], k + 1
    return winners
