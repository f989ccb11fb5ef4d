"""Which layers are our results, and whether the user has changed them since."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from imagecodecs import deflate_crc32  # four times as fast as zlib's
from napari import layers

from napari_micrograph.recipes.history import Part

# Keys of a layer's metadata.
PREVIEW, WHOLE_TABLE = "micrograph preview", "micrograph whole table"
OF_RECIPE = "micrograph recipe file"
DRAWN_ON = "on"  # the name of the image under the user's strokes

_records: WeakKeyDictionary[Any, "Record"] = WeakKeyDictionary()


class Key(NamedTuple):
    """Results with the same key share a layer."""

    method: str
    output: str
    source: Any  # the id of the layer that it lies on
    step: str  # in a recipe


class WholeTable(NamedTuple):
    """All the rows of a layer that draws only some, and a check that those are still as drawn."""

    table: pd.DataFrame
    checksum: int


@dataclass
class Record:
    """Kept beside a layer rather than in it, so that a duplicate counts as the user's own."""

    key: Key
    fingerprint: tuple
    part: Part | None = None  # how to get it again
    drawn_from: Part | None = None  # the result of which it is only a picture
    table: pd.DataFrame | None = None  # points or outlines, before napari rounded them
    measured: list[str] = field(default_factory=list)  # feature columns that we added later

    def is_edited(self, layer: Any) -> bool:
        return self.fingerprint != _fingerprint(layer, self.measured)


def unwrapped(viewer_or_layer: Any) -> Any:
    """Through napari's proxy, the same layer would be a different object each time."""
    return getattr(viewer_or_layer, "__wrapped__", viewer_or_layer)


def original_name(layer: Any) -> str:
    """The name of the layer that a result goes back to, or else the layer's own."""
    return layer.metadata.get("micrograph", {}).get("original", layer.name)


def remember(layer: Any, key: Key, **origin: Any) -> None:
    _records[layer] = Record(key, _fingerprint(layer, []), **origin)


def record_of(layer: Any) -> Record | None:
    return _records.get(layer)


def part_of(layer: Any) -> Part | None:
    record = record_of(layer)
    return record.part if record else None


def unedited_record(layer: Any) -> Record | None:
    record = record_of(layer)
    return record if record and not record.is_edited(layer) else None


def vertex_checksum(data: Any) -> int:
    """Of a Points or Shapes layer's data, at the precision with which napari keeps shapes."""
    vertices = np.concatenate(data) if isinstance(data, list) and data else data
    return deflate_crc32(np.asarray(vertices, np.float32).tobytes())


def _fingerprint(layer: Any, ignored: list[str]) -> tuple:
    if isinstance(layer, layers.Points | layers.Shapes):
        data = vertex_checksum(layer.data)
    elif isinstance(layer, layers.Labels) and isinstance(layer.data, np.ndarray):
        data = deflate_crc32(layer.data.ravel().view(np.uint8))  # type: ignore[arg-type]
    else:  # napari has no tool that edits an image or a pyramid
        data = id(layer.data)
    features = getattr(layer, "features", None)
    if features is None or {*features.columns} <= {*ignored}:
        return (data,)
    features = features.drop(columns=ignored, errors="ignore")
    return (
        data,
        *features.columns,
        pd.util.hash_pandas_object(features).sum() if features.size else 0,
    )
