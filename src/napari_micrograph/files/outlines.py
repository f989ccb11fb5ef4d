"""Outlines as GeoJSON, in the pixels of their image."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
import shapely
from shapely.geometry import shape

from napari_micrograph.chunks import even_slices
from napari_micrograph.core import current_job
from napari_micrograph.core.geometry import packed_if_many
from napari_micrograph.files.atomic import written_whole
from napari_micrograph.files.image_file import NOTES_VERSION, checked_notes, reading

__all__ = ["open_outlines", "save_outlines"]

_BATCH, _PIECE = 20_000, 2**24
_OPENING = ', "features": [\n'


def save_outlines(outlines: pd.DataFrame, path: str | Path, *, overwrite: bool = False) -> None:
    """Write outlines as GeoJSON, with their other columns as properties.

    Coordinates are x and y in pixels, with (0, 0) at the centre of the first pixel.
    """
    header = {
        "type": "FeatureCollection",
        "micrograph": {"version": NOTES_VERSION, **outlines.attrs},
    }
    with (
        written_whole(path, overwrite=overwrite) as scratch,
        scratch.open("w", encoding="utf-8") as file,
    ):
        # Streamed in batches, because the text of a million outlines would fill the memory.
        file.write(json.dumps(header)[:-1] + _OPENING)
        for batch in even_slices(len(outlines), _BATCH):
            file.write(",\n" * bool(batch.start) + ",\n".join(_features(outlines.iloc[batch])))
            current_job().report(batch.stop / max(len(outlines), 1))
        file.write("\n]}\n")


def _features(outlines: pd.DataFrame) -> list[str]:
    rounded = shapely.transform(np.asarray(outlines["geometry"], object), lambda xy: xy.round(6))
    columns = outlines.drop(columns="geometry")
    properties = (
        columns.to_json(orient="records", lines=True, double_precision=15).split("\n")
        if columns.size
        else []
    )
    return [
        f'{{"type":"Feature","geometry":{geometry},"properties":{row}}}'
        for geometry, row in zip(
            shapely.to_geojson(rounded), properties or ["{}"] * len(rounded), strict=False
        )
    ]


def open_outlines(path: str | Path) -> pd.DataFrame:
    """Read GeoJSON features as a table with their properties and a shapely ``geometry``."""
    tables, packed = [], []
    with reading(Path(path)), Path(path).open(encoding="utf-8-sig") as file:
        for text in _documents(file):
            content = json.loads(text, object_hook=_with_packed_geometry)
            collection = content if isinstance(content, dict) else {"features": content}
            features = collection.get("features", [collection])
            tables.append(pd.DataFrame([feature.get("properties") or {} for feature in features]))
            packed += [feature["geometry"] for feature in features]
        table = pd.concat(tables, ignore_index=True).infer_objects()
        table["geometry"] = packed_if_many(np.array(packed, object))
    notes = checked_notes(collection.get("micrograph", {}), Path(path))
    table.attrs = {name: value for name, value in notes.items() if name != "version"}
    return table


def _documents(file: TextIO) -> Iterator[str]:
    """A file of ours has a feature per line, so it can be parsed in pieces that fit in memory."""
    head = file.readline()
    size = _PIECE if head.endswith(_OPENING) else -1
    while (text := file.read(size) + file.readline()).endswith("}},\n"):
        yield head + text.removesuffix(",\n") + "]}"
    yield head + text + file.read()


def _with_packed_geometry(item: dict[str, Any]) -> dict[str, Any]:
    """Packing each feature as it is parsed saves holding all coordinates as Python numbers."""
    if isinstance(item.get("geometry"), dict):
        item["geometry"] = shape(item["geometry"]).wkb
    return item
