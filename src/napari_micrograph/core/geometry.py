"""A table column for very many outlines.

A million shapely polygons need about a gigabyte. Packed, they need a third of that, and each turns
back into a shapely object when it is read.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely
from pandas.api.extensions import ExtensionArray, ExtensionDtype, take

_PACK_ABOVE, _BATCH = 200_000, 20_000


class _PackedType(ExtensionDtype):
    name = "packed geometry"
    type = shapely.Geometry
    na_value = None

    @classmethod
    def construct_array_type(cls) -> Any:
        return PackedGeometry


class PackedGeometry(ExtensionArray):
    dtype = _PackedType()

    def __init__(self, wkb: np.ndarray) -> None:
        self._wkb = wkb

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Any:
        return cls(shapely.to_wkb(np.asarray(scalars, object)))

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence["PackedGeometry"]) -> "PackedGeometry":
        return cls(np.concatenate([part._wkb for part in to_concat]))

    def __len__(self) -> int:
        return len(self._wkb)

    def __getitem__(self, index: Any) -> Any:
        item = self._wkb[index]
        return PackedGeometry(item) if isinstance(item, np.ndarray) else shapely.from_wkb(item)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return shapely.from_wkb(self._wkb)

    def __eq__(self, other: object) -> Any:
        return np.asarray(self) == other

    @property
    def nbytes(self) -> int:
        return sum(map(len, filter(None, self._wkb)))

    def isna(self) -> np.ndarray:
        return pd.isna(self._wkb)

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> Any:
        taken = take(self._wkb, indices, allow_fill=allow_fill)
        return PackedGeometry(np.where(pd.isna(taken), shapely.to_wkb(fill_value), taken))

    def copy(self) -> "PackedGeometry":
        return PackedGeometry(self._wkb.copy())


def outline_column(outlines: np.ndarray, rows: int) -> Any:
    """`outlines` as part of a column that has `rows` rows in all."""
    return PackedGeometry._from_sequence(outlines) if rows > _PACK_ABOVE else outlines


def packed_if_many(wkb: np.ndarray) -> Any:
    """A column of outlines that are packed already."""
    return PackedGeometry(wkb) if len(wkb) > _PACK_ABOVE else shapely.from_wkb(wkb)


def outline_batches(column: pd.Series) -> Iterator[np.ndarray]:
    """The column's shapely objects, a few at a time."""
    for start in range(0, max(len(column), 1), _BATCH):
        yield np.asarray(column.array[start : start + _BATCH], object)


def map_outlines(column: pd.Series, function: Callable[[np.ndarray], np.ndarray]) -> Any:
    parts = (outline_column(function(part), len(column)) for part in outline_batches(column))
    return pd.concat(map(pd.Series, parts)).array


def measure_outlines(column: pd.Series, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    return np.concatenate([function(part) for part in outline_batches(column)])
