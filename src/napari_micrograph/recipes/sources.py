"""Which files a batch reads, and what it changes about each image first."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapely

from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.files.images import images_in, is_zarr, loaded_if_small
from napari_micrograph.files.outlines import open_outlines


@dataclass
class Adjustments:
    pixel_size: float | None = None
    region: Any = None
    on_cluster: bool = False

    def __call__(self, image: Micrograph) -> Micrograph:
        if self.pixel_size is not None:
            image = image.with_pixel_size(self.pixel_size)
        if self.region is not None:
            image = image.within(self.region)
        return image if self.on_cluster else loaded_if_small(image)


def list_inputs(paths: Sequence[Path]) -> list[Path]:
    """The paths, with each folder replaced by the images in it."""
    groups = (images_in(path) if path.is_dir() and not is_zarr(path) else [path] for path in paths)
    return [path for group in groups for path in group]


def parse_region(text: str) -> Any:
    """Slices from ``TOP:BOTTOM,LEFT:RIGHT`` with any number left out, or a file's polygons."""
    if not text:
        return None
    if text.lower().endswith(".geojson"):
        return shapely.union_all(shapely.make_valid(open_outlines(text)["geometry"].to_numpy()))
    end = r"\s*(-?\d+)?\s*"
    if not (ends := re.fullmatch(f"{end}:{end}(?:,{end}:{end})?", text)):
        raise InputError(f"Write the region {text!r} as TOP:BOTTOM,LEFT:RIGHT, such as 0:700,20:.")
    top, bottom, left, right = (int(number) if number else None for number in ends.groups())
    return slice(top, bottom), slice(left, right)
