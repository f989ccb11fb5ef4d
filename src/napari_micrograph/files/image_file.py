"""What every image reader returns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from napari_micrograph.core import Cancelled, InputError, Micrograph

# The version of what we note in OME-TIFF, OME-Zarr, GeoJSON and CSV files beside their standard.
NOTES_VERSION = 1
NOTES_PREFIX = "napari-micrograph "  # marks an OME description as ours


@dataclass
class ImageFile:
    levels: list[Micrograph]  # the finest first
    notes: dict[str, Any] = field(default_factory=dict)  # "labels", "placement", "origin"


@dataclass(frozen=True)
class FileArray:
    """A lazy array that holds no open file, so that it can be sent to a cluster's workers."""

    path: Path
    shape: tuple[int, ...]
    dtype: np.dtype
    chunks: tuple[int, ...]
    read: Callable[[Any], np.ndarray]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    def __getitem__(self, index: Any) -> np.ndarray:
        with reading(self.path):
            return np.asarray(self.read(index), self.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[(slice(None),) * self.ndim], dtype)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever a decoder raises. Each library has errors of its own."""
    try:
        yield
    except (InputError, Cancelled, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"Cannot read {path}: it is damaged, cut short or unsupported ({error})."
        ) from error


def checked_notes(notes: dict[str, Any], path: Path) -> dict[str, Any]:
    if notes.get("version", NOTES_VERSION) > NOTES_VERSION:
        raise InputError(f"{path} was saved by a newer napari-micrograph. Upgrade to open it.")
    return notes


@cache
def micrometres_in(unit: str) -> float | None:
    """How many µm one `unit` is; None if it is no length, as with "pixel"."""
    name = unit.strip().replace("\\u00B5", "u").replace("µ", "u").replace("μ", "u")
    if name.lower() in ("um", "micron", "microns", "micrometer"):
        return 1.0
    import pint  # slow to load

    try:
        # pint takes "A" for ampere and "px" for a screen's pixel.
        quantity = pint.get_application_registry().Quantity(1, "angstrom" if name == "A" else name)
        return None if "pixel" in str(quantity.units) else float(f"{quantity.m_as('um'):.12g}")
    except pint.PintError:
        return None
