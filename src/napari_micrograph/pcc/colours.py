"""From any channels, at any intensity range, to brightness and colour planes of a standard size."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.core.intensities import check_magnitude
from napari_micrograph.texture.scaling import tamed

_OPPONENTS = {
    "brightness": np.array([1, 1, 1]) / np.sqrt(3),
    "red-green": np.array([1, -1, 0]) / np.sqrt(2),
    "yellow-blue": np.array([1, 1, -2]) / np.sqrt(6),
}
_COLOUR_GAIN = 2  # shadows change brightness, so an edge in colour says more
_LEAST_COLOUR = 0.02  # below this share of the brightness's spread, colour is compression noise
_MOST_RGB_IMBALANCE = 4  # three channels whose spreads differ more are no photograph


class Colours(NamedTuple):
    """The planes are ``mixing @ (pixel - offsets)``. The first is the brightness."""

    names: list[str]
    offsets: np.ndarray
    mixing: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray) -> "Colours":
        """From a sample with a row per pixel and a column per channel."""
        check_magnitude(pixels.min(), pixels.max())
        offsets, spreads = pixels.mean(axis=0), pixels.std(axis=0)
        scales = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0)
        if len(spreads) == 1:
            return cls(["brightness"], offsets, np.where(scales, scales, 1)[None])
        if len(spreads) != 3 or spreads.max() >= _MOST_RGB_IMBALANCE * spreads.min():
            names = ["brightness", *(f"channel {n}" for n in range(len(spreads)))]
            return cls(names, offsets, np.vstack([scales / len(scales), np.diag(scales)]))
        mixing = np.array(list(_OPPONENTS.values()))
        sizes = (pixels @ mixing.T).std(axis=0)
        kept = sizes >= _LEAST_COLOUR * sizes[0]
        mixing[1:] *= _COLOUR_GAIN
        names = np.array(list(_OPPONENTS))[kept].tolist()
        return cls(names, offsets, mixing[kept] / np.linalg.norm(sizes))

    def planes(self, block: np.ndarray) -> np.ndarray:
        """Planes × rows × columns, NaN wherever a channel is NaN or infinite."""
        block = np.atleast_3d(block)
        planes = np.zeros((len(self.mixing), *block.shape[:2]), np.float32)
        exact = np.result_type(block, np.float32)
        with np.errstate(invalid="ignore", over="ignore"):
            # No matrix product, whose rounding would depend on the tile's size.
            for channel, offset in enumerate(self.offsets.astype(exact)):
                centred = block[..., channel] - offset
                for plane, factor in zip(planes, self.mixing[:, channel], strict=True):
                    if factor or block.dtype.kind == "f":
                        plane += centred * exact.type(factor)
        if block.dtype.kind == "f":
            planes[:, ~np.isfinite(planes).all(axis=0)] = np.nan
        return tamed(planes)


def is_valid(planes: np.ndarray) -> np.ndarray:
    return ~np.isnan(planes[0])
