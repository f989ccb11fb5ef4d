"""An array together with its axes and pixel size."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from napari_micrograph.core.arrays import as_array
from napari_micrograph.core.errors import InputError

__all__ = ["Micrograph"]


@dataclass(frozen=True, eq=False)
class Micrograph:
    """An image or a label image, with its axes and pixel size.

    Parameters
    ----------
    data
        A NumPy, dask or zarr array. Of a pyramid, the finest level is used. Masked values are
        missing, like NaN.
    axes
        A letter per axis: ``Y`` and ``X`` for the plane, ``Z`` for depth and a last ``S`` for
        colour. Any other letter, such as ``T`` or ``C``, counts frames that are analysed apart.
        By default a last axis of 3 or 4 is colour, and the others are the end of ``TCZYX``
        (``TZYX`` for four). The shapes (h, w, 1) and (h, w, 2) are ``YXC``.
    pixel_size
        The step along ``X``, ``Y`` and ``Z``, in `unit`. Empty if uncalibrated.
    unit
        The unit as it appears in column names.
    region
        A shapely polygon to which every method is limited; see `within`.

    Examples
    --------
    >>> mg.Micrograph(np.zeros((5, 64, 64)), "TYX", {"Y": 0.5, "X": 0.2}).spacing("YX")
    (2.5, 1.0)
    """

    data: Any
    axes: str = ""
    pixel_size: Mapping[str, float] = field(default_factory=dict)
    unit: str = "um"
    region: Any = None

    def __post_init__(self) -> None:
        data = as_array(self.data)
        axes = self.axes.upper() or guess_axes(data.shape)
        _check_axes(axes, data.shape)
        object.__setattr__(self, "data", data)
        object.__setattr__(self, "axes", axes)
        object.__setattr__(self, "pixel_size", _checked_pixel_size(self.pixel_size))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.data.shape)

    @property
    def dtype(self) -> np.dtype:
        return self.data.dtype

    @property
    def ndim(self) -> int:
        return len(self.axes)

    @property
    def sizes(self) -> dict[str, int]:
        """The length of each axis but colour."""
        return {axis: n for axis, n in zip(self.axes, self.shape, strict=True) if axis != "S"}

    @property
    def is_lazy(self) -> bool:
        return not isinstance(self.data, np.ndarray)

    @property
    def is_huge(self) -> bool:
        """Whether reading all of it for an estimate would keep the user waiting."""
        return math.prod(self.sizes.values()) > 8192**2

    @property
    def spatial_axes(self) -> str:
        """``"ZYX"`` for a volume, else ``"YX"``."""
        return "ZYX" if self.sizes.get("Z", 1) > 1 else "YX"

    def spacing(self, axes: str) -> tuple[float, ...]:
        """The step along each of `axes`, in pixels of the x axis."""
        return relative_spacing(self.pixel_size, axes)

    def with_data(self, data: Any, axes: str | None = None) -> "Micrograph":
        """Other data with this calibration."""
        return replace(self, data=data, axes=axes or self.axes)

    def with_pixel_size(self, micrometres: float) -> "Micrograph":
        """This image with square pixels of that width. Its step in depth stays."""
        kept = self.pixel_size if self.unit == "um" else {}
        return replace(self, pixel_size={**kept, "Y": micrometres, "X": micrometres}, unit="um")

    def within(self, region: Any) -> "Micrograph":
        """This image, limited to slices such as ``np.s_[:700]`` or a shapely polygon in x and y.

        Pixels outside count in no statistic. Results keep the full size, and the region too.
        """
        from napari_micrograph.core.region import as_region  # shapely is slow to import

        return replace(self, region=as_region(region, self))

    def frames(self) -> Iterator[tuple[dict[str, int], "Micrograph"]]:
        """Each plane or volume, after its index along the time, channel and other frame axes."""
        frame_axes = [axis for axis in self.axes if axis not in "ZYXS"]
        for index in np.ndindex(*(self.sizes[axis] for axis in frame_axes)):
            where = dict(zip(frame_axes, index, strict=True))
            yield where, self.select(where)

    def select(self, where: Mapping[str, int | slice]) -> "Micrograph":
        """Index by axis letter."""
        index = tuple(where.get(axis, slice(None)) for axis in self.axes)
        kept = "".join(a for a, i in zip(self.axes, index, strict=True) if isinstance(i, slice))
        return self.with_data(self.data[index], kept)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(np.asarray(self.data), dtype=dtype, copy=copy)


def relative_spacing(pixel_size: Mapping[str, float], axes: str) -> tuple[float, ...]:
    """The step along each of `axes` in pixels of the x axis; 1 where it is unknown."""
    return tuple(pixel_size[a] / pixel_size["X"] if a in pixel_size else 1.0 for a in axes)


def guess_axes(shape: tuple[int, ...], *, colour: bool = True) -> str:
    """The axes of a bare array."""
    if colour and len(shape) > 2 and shape[-1] in (3, 4):
        return guess_axes(shape[:-1], colour=False) + "S"
    if colour and len(shape) == 3 and shape[-1] < 3 and min(shape[:2]) > 4:
        return "YXC"  # nobody means a stack of planes that are one or two pixels wide
    if not 2 <= len(shape) <= 5:
        raise InputError(f"An image needs 2 to 5 axes, but this one has the shape {shape}.")
    return ("YX", "ZYX", "TZYX", "TCZYX")[len(shape) - 2]


def _check_axes(axes: str, shape: tuple[int, ...]) -> None:
    if len(axes) != len(shape) or len(set(axes)) != len(axes):
        raise InputError(f"The axes {axes!r} must give one different letter per axis of {shape}.")
    if not re.fullmatch("[^YXS]*Y[^ZXS]*X[^ZS]*S?", axes):
        raise InputError(
            f"The axes {axes!r} must hold Y and X, in the order Z, Y, X, with any S last. "
            "Transpose the array."
        )
    if 0 in shape:
        raise InputError(f"The image has no pixels: its shape is {shape}.")


def _checked_pixel_size(given: Mapping[str, float]) -> dict[str, float]:
    sizes = {axis.upper(): float(size) for axis, size in given.items()}
    if not all(0 < size < math.inf for size in sizes.values()):
        raise InputError(f"Pixel sizes must be positive numbers, not {sizes}.")
    if sizes and not {"Y", "X"} <= sizes.keys():
        raise InputError(f"The pixel size needs both 'Y' and 'X', but is {sizes}.")
    return sizes
