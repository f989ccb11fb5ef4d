"""Which layers are our results, and whether the user has changed them since."""

import zlib
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from napari import layers

_records: WeakKeyDictionary[Any, "Record"] = WeakKeyDictionary()


@dataclass
class Record:
    """Kept beside a layer rather than in it, so that a duplicate counts as the user's own."""

    key: tuple  # the method, the output and the source layer
    fingerprint: tuple
    whole_table: pd.DataFrame | None  # if the layer draws only some of its rows
    measured: list[str] = field(default_factory=list)  # feature columns that we added later

    def is_edited(self, layer: Any) -> bool:
        return self.fingerprint != _fingerprint(layer, self.measured)


def remember(layer: Any, key: tuple, whole_table: pd.DataFrame | None) -> None:
    _records[layer] = Record(key, _fingerprint(layer, []), whole_table)


def record_of(layer: Any) -> Record | None:
    return _records.get(layer)


def _fingerprint(layer: Any, ignored: list[str]) -> tuple:
    if isinstance(layer, layers.Image):  # napari has no tool that edits one
        return (id(layer.data),)
    arrays = layer.data if isinstance(layer, layers.Shapes) else [layer.data]
    data = [
        zlib.crc32(np.ascontiguousarray(a).data) if isinstance(a, np.ndarray) and a.size else 0
        for a in arrays
    ]
    features = layer.features.drop(columns=ignored, errors="ignore")
    rows = pd.util.hash_pandas_object(features).sum() if features.size else 0
    return (*data, *features.columns, rows)
