"""The one file format of all models: arrays and a JSON header in a NumPy ``.npz`` archive."""

import json
import zlib
from dataclasses import fields
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

import napari_micrograph
from napari_micrograph.core import InputError, Model
from napari_micrograph.files.atomic import written_whole

__all__ = ["open_model", "save_model"]

FORMAT_VERSION = 1
_HEADER = "micrograph.json"


def save_model(model: Model, path: str | Path, *, overwrite: bool = False) -> None:
    """Write a model to a file, by convention named ``*.npz``."""
    values = {field.name: getattr(model, field.name) for field in fields(model)}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    plain = {name: value for name, value in values.items() if name not in arrays}
    header = {"version": FORMAT_VERSION, "kind": type(model).__name__, "values": plain}
    arrays[_HEADER] = np.array(json.dumps(header, default=np.generic.item))
    with written_whole(path, overwrite=overwrite) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def open_model(path: str | Path) -> Model:
    """Read a model. The file holds only data, so opening it runs no code."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = dict(archive)
        header = json.loads(str(arrays.pop(_HEADER)))
        kind = getattr(napari_micrograph, header["kind"], None)
        known = isinstance(kind, type) and issubclass(kind, Model)
        if header["version"] <= FORMAT_VERSION and kind and known:
            return kind(**header["values"], **arrays)
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, zlib.error) as error:
        raise InputError(f"{path} is damaged, cut short or not a model ({error}).") from error
    raise InputError(f"{path} was saved by a newer napari-micrograph. Upgrade to open it.")
