"""Which files a batch reads, what it calls them, and what it changes about each image first."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from math import inf
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.core.region import as_slices, covered_by
from napari_micrograph.files.images import images_in, is_zarr, loaded_if_small
from napari_micrograph.files.outlines import open_outlines


class Source(NamedTuple):
    path: Path
    name: str  # in the tables and the report
    folder: str  # of its results


@dataclass
class Adjustments:
    pixel_size: float | None = None
    region: Any = None
    lazy: bool = False

    def __post_init__(self) -> None:
        if self.pixel_size is not None and not 0 < self.pixel_size < inf:
            raise InputError(f"The pixel size must be a positive number, not {self.pixel_size}.")
        if isinstance(self.region, str | Path):
            self.region = parse_region(str(self.region))

    def __call__(self, image: Micrograph) -> Micrograph:
        if self.pixel_size is not None:
            image = image.with_pixel_size(self.pixel_size)
        if self.region is not None:
            image = image.within(self.region)
        return image if self.lazy else loaded_if_small(image)

    def described(self) -> dict[str, str]:
        """Those that change a result, in full."""
        facts = {}
        if self.pixel_size is not None:
            facts["Pixel size"] = f"{float(self.pixel_size)} µm"
        if self.region is not None:
            facts["Region"] = getattr(self.region, "wkt", None) or _slices_text(self.region)
        return facts


def list_sources(inputs: Iterable[str | Path], stack: bool, taken: Sequence[str]) -> list[Source]:
    """Each file once. A folder stands for its images, unless it is a `stack` of slices."""
    found: dict[str, Path] = {}
    for given in inputs:
        path = Path(os.path.abspath(given))  # noqa: PTH100, as resolve() would rename a link
        for file in images_in(path) if path.is_dir() and not (stack or is_zarr(path)) else [path]:
            found.setdefault(os.path.realpath(file), file)
    if not (paths := list(found.values())):
        raise InputError("Give at least one image, or a folder of them.")
    return list(map(Source, paths, _names(paths), _folders(paths, taken)))


def readable(text: object) -> str:
    """Text that can be saved as UTF-8, even if it quotes a file name in another encoding."""
    return str(text).encode(errors="backslashreplace").decode()


def _names(paths: Sequence[Path]) -> list[str]:
    """Each file's name, with as many of its parents as tell it from its namesakes."""
    namesakes = defaultdict(list)
    for path in paths:
        namesakes[path.name].append(path)
    names: dict[Path, str] = {}
    for group in namesakes.values():
        depth = next(n for n in count(1) if len({p.parts[-n:] for p in group}) == len(group))
        names |= {path: readable(Path(*path.parts[-depth:]).as_posix()) for path in group}
    return [names[path] for path in paths]


def _folders(paths: Sequence[Path], taken: Sequence[str]) -> list[str]:
    """The files' stems, numbered where they would collide on any file system."""
    used, folders = set(taken), []
    for path in paths:
        stem = path.stem.encode(errors="replace").decode().replace("?", "_").strip(". ") or "image"
        options = (stem + f"-{n}" * (n > 1) for n in count(1))
        folders.append(next(name for name in options if _folded(name) not in used))
        used.add(_folded(folders[-1]))
    return folders


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()


def parse_region(text: str) -> Any:
    """Slices from ``TOP:BOTTOM,LEFT:RIGHT`` with any number left out, or a file's polygons."""
    if not text:
        return None
    if text.lower().endswith(".geojson"):
        return covered_by(open_outlines(text))
    end = r"\s*(-?\d+)?\s*"
    if not (ends := re.fullmatch(f"{end}:{end}(?:,{end}:{end})?", text)):
        raise InputError(f"Write the region {text!r} as TOP:BOTTOM,LEFT:RIGHT, such as 0:700,20:.")
    top, bottom, left, right = (int(number) if number else None for number in ends.groups())
    return slice(top, bottom), slice(left, right)


def _slices_text(region: Any) -> str:
    return ",".join(f"{cut.start}:{cut.stop}".replace("None", "") for cut in as_slices(region))
