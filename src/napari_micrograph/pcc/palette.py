"""How common a pixel's colour is in the strokes near it."""

import numpy as np
from scipy.cluster.vq import vq

from napari_micrograph.pcc.colours import is_valid
from napari_micrograph.pcc.graph import cluster_centres, squared_distances

_COLOURS, _SAMPLE, _CELL = 64, 4000, 8
_RAREST = 0.02 / _COLOURS


class Palette:
    """The image as a few colours, counted on a coarse grid."""

    def __init__(self, planes: np.ndarray) -> None:
        valid = is_valid(planes)
        pixels = np.ascontiguousarray(planes.reshape(len(planes), -1).compress(valid.flat, 1).T)
        colours = cluster_centres(pixels[:: len(pixels) // _SAMPLE | 1], _COLOURS)
        nearest, errors = vq(pixels, colours, check_finite=False)
        blur = 2 * np.square(errors).mean() + 1e-4
        alike = np.exp(-np.minimum(squared_distances(colours, colours).clip(0) / blur, 30))
        self._alike = alike / alike.sum(axis=1, keepdims=True)
        y, x = (np.arange(size) // _CELL for size in valid.shape)
        self._shape = (y[-1] + 1, x[-1] + 1, len(colours))
        self._bins = (y[:, None] * self._shape[1] + x) * len(colours)
        self._bins[valid] += nearest

    def log_shares(self, painted: np.ndarray, radius: float) -> np.ndarray:
        """The share of each pixel's colour among `painted` pixels, mostly those within `radius`."""
        rows, columns, _ = self._shape
        counts = np.bincount(self._bins[painted], minlength=np.prod(self._shape))
        counts = counts.astype(np.float32).reshape(rows * columns, -1) @ self._alike
        counts = _falloff(rows, radius) @ counts.reshape(rows, -1)
        counts = _falloff(columns, radius) @ counts.reshape(self._shape)
        return np.log(counts / (counts.sum(axis=2, keepdims=True) + 1e-30) + _RAREST).take(
            self._bins
        )


def _falloff(cells: int, radius: float) -> np.ndarray:
    """Its long tails let distant strokes speak where there are no near ones."""
    apart = np.subtract.outer(np.arange(cells), np.arange(cells)) * (_CELL / radius)
    return ((1 + apart**2) ** -2).astype(np.float32)
