"""The array in whatever users pass as an image."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from napari_micrograph.core.errors import InputError


def as_array(data: Any) -> Any:
    """A NumPy array, or the lazy array as it came. Masked values become NaN."""
    if isinstance(data, Sequence) and not isinstance(data, str):
        data = _finest_level(data)
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        data = with_nan(data)
    if getattr(data, "chunks", None) is None:
        data = np.asarray(data)
    if data.dtype.kind not in "biuf":
        raise InputError(
            f"Expected an array of real numbers, but got {data.dtype} values. "
            "To read a file, call open_image first."
        )
    if any(map(math.isnan, data.shape)):
        raise InputError("The dask array's shape is unknown. Call its compute_chunk_sizes first.")
    return data.astype(float) if data.dtype.itemsize > 8 else data


def with_nan(data: np.ndarray) -> np.ndarray:
    """Floats, with NaN in place of any masked values."""
    return np.ma.filled(data.astype(np.result_type(data, np.float32)), np.nan)


def _finest_level(items: Sequence[Any]) -> Any:
    """The first of a pyramid's levels. Rows or planes of one shape stay together."""
    shapes = [np.shape(item) for item in items]
    if len(set(shapes)) < 2:
        return items
    if len(shapes[0]) > 1 and all(_is_coarser(b, a) for a, b in pairwise(shapes)):
        return items[0]
    other = next(shape for shape in shapes if shape != shapes[0])
    raise InputError(
        f"The list holds the shapes {shapes[0]} and {other}, so it is neither a stack nor a "
        "pyramid. Give one image at a time."
    )


def _is_coarser(shape: tuple[int, ...], before: tuple[int, ...]) -> bool:
    """Each axis stays as it is or shrinks by a fifth or more."""
    sides = zip(shape, before, strict=False)
    return len(shape) == len(before) and all(n == m or n <= math.ceil(0.8 * m) for n, m in sides)
