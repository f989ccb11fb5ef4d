"""Outlines as GeoJSON."""

import json
from pathlib import Path

import pandas as pd
import shapely

from napari_micrograph.chunks import even_slices
from napari_micrograph.core import current_job
from napari_micrograph.files.atomic import written_whole

__all__ = ["save_outlines"]

FORMAT_VERSION = 1
_BATCH = 20_000


def save_outlines(outlines: pd.DataFrame, path: str | Path, *, overwrite: bool = False) -> None:
    """Write outlines as GeoJSON, with their other columns as properties.

    Coordinates are x and y in pixels, with (0, 0) at the centre of the first pixel.
    """
    header = {
        "type": "FeatureCollection",
        "micrograph": {"version": FORMAT_VERSION, **outlines.attrs},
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
    rounded = shapely.transform(outlines["geometry"].to_numpy(), lambda xy: xy.round(6))
    columns = outlines.drop(columns="geometry")
    properties = columns.to_json(orient="records", lines=True).split("\n") if columns.size else []
    return [
        f'{{"type":"Feature","geometry":{geometry},"properties":{row}}}'
        for geometry, row in zip(
            shapely.to_geojson(rounded), properties or ["{}"] * len(rounded), strict=False
        )
    ]
