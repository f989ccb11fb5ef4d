"""What a recipe says about its input: what was set by hand in the viewer, and what was drawn on."""

import zlib
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from napari_micrograph.chunks import sample_windows
from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.core.roles import is_table


def _per_axis(size: Any) -> Any:
    if isinstance(size, int | float):
        return {"Y": size, "X": size}
    if isinstance(size, dict) and size and size.keys() - {"Z"} != {"Y", "X"}:
        raise ValueError("needs a number, or the keys Y, X and perhaps Z")
    return size


_Length = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_PixelSize = Annotated[dict[str, _Length], BeforeValidator(_per_axis)]


class InputNotes(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    axes: Annotated[str, Field(pattern="^([A-Z]*Y[A-Z]*X[A-Z]*)?$")] = ""
    pixel_size: _PixelSize = {}
    unit: str = "um"
    instead_of: _PixelSize = {}  # a wrong pixel size; any other that a file states is kept
    checksum: str = ""

    def applied_to(self, data: Any) -> Any:
        if is_table(data) or self == InputNotes():
            return data
        image = as_micrograph(data)
        if len(self.axes) == image.ndim:
            image = replace(image, axes=self.axes)
        if self.checksum and self.checksum != checksum_of(image):
            raise InputError(
                "The recipe holds scribbles, labels or images that belong to another image, and "
                "would be wrong for this one. Apply a saved model instead or, if the two images "
                "are aligned, delete 'checksum' from the recipe."
            )
        if self.pixel_size and image.pixel_size in ({}, self.instead_of):
            image = replace(image, pixel_size=self.pixel_size, unit=self.unit)
        return image


def checksum_of(image: Micrograph) -> str:
    """Tells pictures apart by their size and a few windows, so that a huge one is not read."""
    checksum = zlib.crc32(np.array(image.shape, "<i8").tobytes())
    for window in sample_windows(as_micrograph(image), 128, 9, staggered=False):
        checksum = zlib.crc32(np.nan_to_num(window).astype("<f8").tobytes(), checksum)
    return f"{checksum:08x}"
