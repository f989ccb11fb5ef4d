"""The pixel size of a TIFF, from whichever tags its instrument or software wrote."""

from math import inf, isclose
from typing import Any

import tifffile

from napari_micrograph.files.image_file import micrometres_in

_MICROMETRES_PER_UNIT = {2: 25_400.0, 3: 10_000.0, 4: 1000.0, 5: 1.0}  # TIFF's ResolutionUnit
_SCREEN_DPI = (
    72,
    75,
    90,
    96,
    100,
    120,
    144,
    150,
    180,
    192,
    200,
    240,
    300,
    350,
    400,
    600,
    1200,
    2400,
)
_FINEST_PRINT = 10.0  # µm; no screen or printer claims a smaller dot

Sizes = dict[str, Any]


def tiff_pixel_size(tiff: tifffile.TiffFile, series: Any) -> dict[str, float]:
    for source in (_ome, _fei, _zeiss, _olympus, _imagej, _resolution):
        sizes = {a: float(v) for a, v in source(tiff, series).items() if v and 0 < v < inf}
        if "X" in sizes:
            return {"Y": sizes["X"]} | sizes
    return {}


def ome_image(tiff: tifffile.TiffFile, series: Any) -> dict[str, Any]:
    """The OME-XML element that describes `series`, or an empty one."""
    images = tifffile.xml2dict(xml)["OME"].get("Image", {}) if (xml := tiff.ome_metadata) else {}
    return (
        images[min(tiff.series.index(series), len(images) - 1)]
        if isinstance(images, list)
        else images
    )


def _times(value: Any, unit: str) -> float | None:
    factor = micrometres_in(unit) if isinstance(value, int | float) else None
    return value * factor if factor else None


def _ome(tiff: tifffile.TiffFile, series: Any) -> Sizes:
    pixels = ome_image(tiff, series).get("Pixels", {})
    return {
        a: _times(pixels.get(f"PhysicalSize{a}"), pixels.get(f"PhysicalSize{a}Unit", "um"))
        for a in "ZYX"
    }


def _fei(tiff: tifffile.TiffFile, series: Any) -> Sizes:
    scan = (tiff.fei_metadata or {}).get("Scan", {})
    return {"Y": scan.get("PixelHeight", 0) * 1e6, "X": scan.get("PixelWidth", 0) * 1e6}


def _zeiss(tiff: tifffile.TiffFile, series: Any) -> Sizes:
    tags = tiff.sem_metadata or {}
    # The pixel size in the header is that of a frame 1,024 pixels wide, whatever was stored. It has
    # more digits than the field's width.
    precise = 1024e6 * tags[""][3] if len(tags.get("", ())) > 3 else None
    stated = _times(*tags["ap_width"][1:]) if len(tags.get("ap_width", ())) == 3 else None
    width = precise if precise and isclose(precise, stated or precise, rel_tol=2e-3) else stated
    return {"X": width and width / series.keyframe.imagewidth}


def _olympus(tiff: tifffile.TiffFile, series: Any) -> Sizes:
    tag = series.keyframe.tags.valueof("OlympusSIS", {})
    # An uncalibrated image has a size of 1, which would mean metres.
    return {a: 1e6 * size for a in "YX" if (size := tag.get(f"pixelsize{a.lower()}", 1)) != 1}


def _imagej(tiff: tifffile.TiffFile, series: Any) -> Sizes:
    tags = tiff.imagej_metadata or {}
    unit = str(tags.get("unit", "inch"))
    x, y = series.keyframe.resolution
    if unit.startswith("inch") or not (x and y):  # ImageJ turns a file's dpi into inches
        return {}
    return {
        "Z": _times(tags.get("spacing", 1), str(tags.get("zunit", unit))),
        "Y": _times(1 / y, str(tags.get("yunit", unit))),
        "X": _times(1 / x, unit),
    }


def _resolution(tiff: tifffile.TiffFile, series: Any) -> Sizes:
    page = series.keyframe
    unit, (x, y) = _MICROMETRES_PER_UNIT.get(page.resolutionunit), page.resolution
    if not (unit and x and y):
        return {}
    is_usual = x == 1 or any(isclose(25_400 * x / unit, dpi, rel_tol=0.015) for dpi in _SCREEN_DPI)
    if unit / x > _FINEST_PRINT and (page.resolutionunit == tifffile.RESUNIT.INCH or is_usual):
        return {}
    return {"Y": unit / y, "X": unit / x}
