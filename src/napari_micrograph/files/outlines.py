"""Outlines as GeoJSON, in the pixels of their image."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from shapely.geometry import shape

from napari_micrograph.chunks import even_slices
from napari_micrograph.core import current_job
from napari_micrograph.core.geometry import PackedGeometry, map_outlines
from napari_micrograph.files.atomic import written_whole
from napari_micrograph.files.image_file import NOTES_VERSION, checked_notes, reading

__all__ = ["open_outlines", "save_outlines"]

_BATCH = 20_000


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
        file.write(json.dumps(header)[:-1] + ', "features": [\n')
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
    with reading(Path(path)):
        content = json.loads(Path(path).read_text("utf-8-sig"), object_hook=_with_packed_geometry)
        collection = content if isinstance(content, dict) else {"features": content}
        features = collection.get("features", [collection])
        table = pd.DataFrame([feature.get("properties") or {} for feature in features])
        packed = PackedGeometry(np.array([f["geometry"] for f in features], object))
        table["geometry"] = map_outlines(pd.Series(packed), lambda outlines: outlines)
    notes = checked_notes(collection.get("micrograph", {}), Path(path))
    table.attrs = {name: value for name, value in notes.items() if name != "version"}
    return table


def _with_packed_geometry(item: dict[str, Any]) -> dict[str, Any]:
    """Packing each feature as it is parsed saves holding all coordinates as Python numbers."""
    if isinstance(item.get("geometry"), dict):
        item["geometry"] = shape(item["geometry"]).wkb
    return item
