"""The hidden files that say what a batch wrote and from what, so that it can resume."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel

from napari_micrograph.core import InputError, current_job
from napari_micrograph.files.images import images_in, is_zarr

FORMAT_VERSION = 1
_BLOCK = 2**22


class Receipt(BaseModel):
    file_name: ClassVar[str]

    version: int = FORMAT_VERSION
    key: str = ""  # stands for the recipe, its files, the options and our version
    files: dict[str, list[str]] = {}  # by name, the checksums that mark a file as ours

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None if it is missing or damaged, so that no file there counts as ours."""
        path = folder / cls.file_name
        try:
            content = json.loads(path.read_bytes())
            if content["version"] <= FORMAT_VERSION:
                return cls.model_validate(content)
        except (OSError, ValueError, LookupError, TypeError):
            return None
        raise InputError(f"{folder} was written by a newer napari-micrograph. Upgrade to use it.")

    def write(self, folder: Path) -> Path:
        (folder / self.file_name).write_text(json.dumps(self.model_dump()), "utf-8")
        return folder / self.file_name

    def is_ours(self, path: Path) -> bool:
        """Whether we wrote the file, and nobody has changed it since."""
        return path.is_file() and checksum(path) in self.files.get(path.name, ())

    def remove_files(self, folder: Path) -> None:
        for path in list(folder.iterdir()):
            if path.name in self.files and self.is_ours(path):
                path.unlink()


class ImageReceipt(Receipt):
    """Lies among one image's results."""

    file_name = ".micrograph-image.json"

    name: str = ""
    source: str = ""  # the input's checksum
    about: str = ""  # its size and pixel size
    figures: dict[str, dict[str, float | None]] = {}  # by step
    estimates: dict[str, dict[str, Any]] = {}  # by step
    tables: list[str] = []  # the steps whose tables are combined
    pictures: dict[str, str] = {}  # file names by step


class BatchReceipt(Receipt):
    """Lies beside the combined tables and the report."""

    file_name = ".micrograph-batch.json"

    folders: list[str] = []  # of the images in those tables
    finished: bool = True


def checksum(path: Path) -> str:
    """The SHA-256 of a file's content, or of a folder's names and contents."""
    digest = hashlib.sha256()
    if path.is_dir():
        for entry in sorted(path.iterdir()):
            if not entry.name.startswith(".") or entry.name.startswith(".z"):  # zarr's metadata
                digest.update(f"{entry.name!a} {checksum(entry)}\n".encode())
        return digest.hexdigest()
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            current_job().check()
            digest.update(block)
    return digest.hexdigest()


def input_checksum(path: Path) -> str:
    """Of a stack only the slices count, as results may lie among them. Empty if unreadable."""
    with suppress(OSError, InputError):
        if path.is_dir() and not is_zarr(path):
            return hashlib.sha256("".join(map(checksum, images_in(path))).encode()).hexdigest()
        return checksum(path)
    return ""
