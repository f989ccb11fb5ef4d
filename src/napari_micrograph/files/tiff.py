"""Reading TIFF lazily: tiled, striped, BigTIFF, pyramidal, OME and ImageJ."""

import json
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from math import prod
from pathlib import Path
from threading import get_ident
from typing import Any

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.core.micrograph import guess_axes
from napari_micrograph.files import appearance
from napari_micrograph.files.image_file import NOTES_PREFIX, FileArray, ImageFile, checked_notes
from napari_micrograph.files.tiff_calibration import ome_image, tiff_pixel_size

_MOST_SEGMENT_BYTES = 2**30
_STRIP_PART = 8192  # wider strips are decoded once per part, so that a chunk stays small


def read_tiff(path: Path) -> ImageFile:
    with _failing_on_damage(), tifffile.TiffFile(path) as tiff:
        # Some instruments put a preview before their data.
        series = next((s for s in tiff.series if s.keyframe.is_sis), None)
        series = series or max(tiff.series, key=lambda s: s.keyframe.imagewidth)
        pixel_size = tiff_pixel_size(tiff, series)
        levels = [
            _as_seen(_stored(path, level, tiff.series.index(series), number), level, pixel_size)
            for number, level in enumerate(series.levels)
        ]
        fei = tiff.fei_metadata or {}
        if bar := fei.get("PrivateFei", {}).get("DatabarHeight"):
            scanned = fei.get("Image", {}).get("ResolutionY")
            if levels[0].sizes["Y"] != scanned:  # else the bar has been cut off
                levels[0] = levels[0].within(np.s_[:-bar])
        description = str(ome_image(tiff, series).get("Description", ""))
    ours = description.startswith(NOTES_PREFIX)
    return ImageFile(
        levels, checked_notes(json.loads(description[len(NOTES_PREFIX) :]), path) if ours else {}
    )


@contextmanager
def _failing_on_damage() -> Iterator[None]:
    """tifffile logs lost pages and goes on without them, which would give a wrong result."""
    thread, faults = get_ident(), []

    def note(record: logging.LogRecord) -> bool:
        lost = re.search(
            "invalid (page )?offset|corrupt|missing .*(frames|data)|failed to read",
            record.getMessage(),
        )
        if lost and record.thread == thread and "TiffTag" not in record.getMessage():
            faults.append(record.getMessage())
            return False
        return True

    tifffile.logger().addFilter(note)
    try:
        yield
    finally:
        tifffile.logger().removeFilter(note)
    if faults:
        raise EOFError(faults[0])


def _stored(path: Path, level: Any, series: int, number: int) -> FileArray:
    page, last = level.keyframe, level.pages[-1]
    end = max(np.add(last.dataoffsets, last.databytecounts)) if last else 0
    if level.dataoffset is not None:
        end, last = level.dataoffset + level.nbytes, page
    if last and end > last.parent.filehandle.size:
        raise EOFError(f"it should have {end:,} bytes")
    sides = {"Y": page.tilelength or page.rowsperstrip, "X": page.tilewidth or page.imagewidth}
    if level.dataoffset is not None and not level.is_multifile:
        layout = (level.dtype.newbyteorder(level.parent.byteorder), level.dataoffset, level.shape)
        sides, read = {}, partial(_read_uncompressed, path, *layout)
    else:
        if prod(page.chunks) * level.dtype.itemsize > _MOST_SEGMENT_BYTES:
            raise InputError(f"{path} is compressed in pieces of over 1 GB. Save it with tiles.")
        if sides["Y"] * sides["X"] <= 1024 * _STRIP_PART:
            sides["X"] = min(sides["X"], _STRIP_PART)
        read = partial(_read_segments, path, path.stat().st_mtime_ns, series, number)
    chunks = tuple(
        n if a == "S" else sides.get(a, 1) for a, n in zip(level.axes, level.shape, strict=True)
    )
    read = partial(_if_unchanged, path, path.stat().st_mtime_ns, read)
    return FileArray(path, level.shape, level.dtype, chunks, read)


def _if_unchanged(path: Path, modified: int, read: Callable[[Any], Any], index: Any) -> Any:
    if path.stat().st_mtime_ns != modified:
        raise InputError(f"{path} has been replaced since it was opened. Open it again.")
    return read(index)


def _read_uncompressed(path: Path, dtype: np.dtype, offset: int, shape: tuple, index: Any) -> Any:
    # Mapped anew each time, so that the pages do not pile up in this process's memory.
    return np.array(np.memmap(path, dtype, "r", offset, shape)[index])


def _read_segments(path: Path, modified: int, series: int, level: int, index: Any) -> np.ndarray:
    return _as_zarr(path, modified, series, level)[index]


@lru_cache(maxsize=8)
def _as_zarr(path: Path, modified: int, series: int, level: int) -> Any:
    import zarr  # slow to import

    # The store opens the file for each read and keeps none open, which on Windows would lock it.
    with tifffile.TiffFile(path) as tiff:
        store = tiff.series[series].levels[level].aszarr(multiscales=False, _openfiles=0)
    return zarr.open_array(store, mode="r")


def _as_seen(stored: FileArray, level: Any, pixel_size: dict[str, float]) -> Micrograph:
    page = level.keyframe
    alpha = next(iter(page.extrasamples), EXTRASAMPLE.UNSPECIFIED)
    is_colour = page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    if page.photometric not in _SUPPORTED or (
        page.photometric == PHOTOMETRIC.YCBCR and "JPEG" not in page.compression.name
    ):
        raise InputError(
            f"{stored.path} is {PHOTOMETRIC(page.photometric).name}. Save it as RGB or grey."
        )
    has_alpha = alpha != EXTRASAMPLE.UNSPECIFIED and page.samplesperpixel == (4 if is_colour else 2)
    axes = _named(
        level.axes, samples="S" if has_alpha or (is_colour and page.samplesperpixel == 3) else "C"
    )
    data: Any = stored
    # Samples go last if they are colour, and before the plane if they are channels.
    ordered = "".join(sorted(axes, key=lambda axis: "YXS".find(axis)))
    if ordered != axes:
        from napari_micrograph.chunks.lazy import as_dask  # dask is slow to import

        data = as_dask(stored, axes).transpose([axes.index(axis) for axis in ordered])
    image = Micrograph(data, ordered, {a: size for a, size in pixel_size.items() if a in axes})
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        image = appearance.inverted(
            image, 1 if image.dtype.kind == "f" else 2**page.bitspersample - 1
        )
    if page.photometric == PHOTOMETRIC.PALETTE:
        palette = (page.colormap.T >> 8 * (page.colormap.max() > 255)).astype(np.uint8)
        # To ImageJ a colour table is a way of showing the values, which may be labels.
        if not page.parent.is_imagej or (palette == palette[:, :1]).all():
            image = appearance.through_palette(image, palette)
    if has_alpha:
        image = appearance.on_white(image, premultiplied=alpha == EXTRASAMPLE.ASSOCALPHA)
    return appearance.upright(image, page.tags.valueof("Orientation", 1))


_SUPPORTED = (
    PHOTOMETRIC.MINISBLACK,
    PHOTOMETRIC.MINISWHITE,
    PHOTOMETRIC.RGB,
    PHOTOMETRIC.PALETTE,
    PHOTOMETRIC.YCBCR,
)


def _named(axes: str, samples: str) -> str:
    """Pages that the file does not name are taken as a bare array's would be."""
    axes = axes.replace("S", samples if samples == "S" or "C" not in axes else "E")
    unnamed = len(re.findall("[IQ]", axes))
    usual = (
        guess_axes((1,) * min(unnamed + 2, 5), colour=False)[:-2]
        if set(axes) <= set("IQYXS")
        else ""
    )
    spare = iter(usual + "".join(axis for axis in "ZTUVW" if axis not in axes + usual))
    return re.sub("[IQ]", lambda _: next(spare), axes)
