"""A result drawn over its image, with a scale bar."""

from typing import Any

import cv2
import imagecodecs
import numpy as np
import pandas as pd
import shapely
from matplotlib.colors import hsv_to_rgb

from napari_micrograph.chunks import Tile, gather_tiles
from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.core import Micrograph, Role
from napari_micrograph.core.method import Output
from napari_micrograph.core.tables import axis_column, grid_of
from napari_micrograph.plots.scale_bar import with_scale_bar

_USUAL_SIDE, _MOST_SIDE = 1000, 2400
_MOST_DRAWN = 100_000
_HUES = 251
_COLOURS = (255 * hsv_to_rgb([(0.618 * i % 1, 0.85, 1) for i in range(256)])).astype(np.uint8)


def label_colour(label: int) -> str:
    return "#" + _COLOURS[_colour_index(np.int64(label))].tobytes().hex()


def picture_of(output: Output, source: Any) -> np.ndarray | None:
    """An RGB picture of the first frame's middle plane. Tables and models have none."""
    value = output.value
    if output.role in (Role.POINTS, Role.SHAPES):
        return _drawn(value, source) if len(value) or isinstance(source, Micrograph) else None
    if not isinstance(value, Micrograph):
        return None
    is_on_source = isinstance(source, Micrograph) and _plane(source) == _plane(value)
    is_labels = output.role in (Role.LABELS, Role.MASK)
    picture, stride, zoom = _canvas(source if is_labels and is_on_source else value)
    if is_labels:
        _paint(
            picture,
            _enlarged(_colour_index(_thumbnail(value, stride).astype(np.int64)), zoom),
            1 + (zoom > 2),
        )
    return _finished(picture, stride / zoom, value.pixel_size, value.unit)


def png_bytes(picture: np.ndarray) -> bytes:
    """With the settings that are quickest, and smallest too, for enlarged pixels."""
    png = imagecodecs.PNG
    options = {"level": 1, "strategy": png.STRATEGY.RLE, "filter": png.FILTER.UP}
    return bytes(imagecodecs.png_encode(picture, **options))


def _plane(image: Micrograph) -> tuple[int, int]:
    return image.sizes["Y"], image.sizes["X"]


def _canvas(image: Micrograph) -> tuple[np.ndarray, int, int]:
    """The image as RGB, with every `stride`-th pixel shown `zoom` times as large."""
    stride = -(-max(_plane(image)) // _MOST_SIDE)
    shades = _stretched(_thumbnail(image, stride))
    # Enlarged, so that an outline one pixel wide does not hide a small object.
    zoom = max(1, round(_USUAL_SIDE / max(shades.shape[:2])))
    picture = _enlarged(shades, zoom)
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB), stride, zoom


def _enlarged(pixels: np.ndarray, zoom: int) -> np.ndarray:
    return cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST_EXACT)


def _colour_index(ids: Any) -> np.ndarray:
    return np.where(ids > 0, (ids - 1) % _HUES + 1, 0).astype(np.uint8)


def _paint(picture: np.ndarray, index: np.ndarray, rim_width: int) -> None:
    """Tint each label, and give it a solid rim."""
    colours = cv2.applyColorMap(index, _COLOURS[:, None])
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (2 * rim_width + 1,) * 2)
    rim = cv2.min(cv2.morphologyEx(index, cv2.MORPH_GRADIENT, cross), index)
    cv2.copyTo(cv2.addWeighted(picture, 0.75, colours, 0.25, 0), index, picture)
    cv2.copyTo(colours, rim, picture)


def _drawn(table: pd.DataFrame, source: Any) -> np.ndarray:
    """Points or outlines over their image, or on black if there is none."""
    _, pixel_size, unit = grid_of(table)
    if isinstance(source, Micrograph):
        for axis, index in _shown_plane(source).items():
            if axis_column(axis) in table:
                table = table[table[axis_column(axis)].round() == index]
    table = table.iloc[:: 1 + len(table) // _MOST_DRAWN]
    is_points = "geometry" not in table
    shapes = shapely.points(table[["x", "y"]]) if is_points else table["geometry"].to_numpy(object)
    if isinstance(source, Micrograph):
        picture, stride, zoom = _canvas(source)
        step, corner = stride / zoom, np.full(2, -0.5)
        pixel_size, unit = dict(source.pixel_size), source.unit
    else:
        low, high = np.nan_to_num(shapely.total_bounds(shapes)).reshape(2, 2)
        step = (max(high - low) or 1) / (0.9 * _USUAL_SIDE)
        corner = (low + high - step * _USUAL_SIDE) / 2
        picture = np.zeros((_USUAL_SIDE, _USUAL_SIDE, 3), np.uint8)
    clusters = table["cluster"].to_numpy(np.int64) if "cluster" in table else [0] * len(table)
    for shape, cluster in zip(shapes, clusters, strict=True):
        colour = _COLOURS[cluster % _HUES + 1].tolist() if cluster >= 0 else [150] * 3
        rings = [] if is_points else list(shapely.get_rings(shapely.get_parts(shape)))
        for line in rings or [shape]:
            xy = ((shapely.get_coordinates(line) - corner) / step).astype(np.int32)
            closed = np.vstack([xy, xy[:1]])  # which makes a dot of a point
            cv2.polylines(picture, [closed], False, colour, 4 if is_points else 1, cv2.LINE_AA)
    return _finished(picture, step, pixel_size, unit)


def _finished(picture: np.ndarray, step: float, pixel_size: Any, unit: str) -> np.ndarray:
    """`step` is the width of the picture's pixels in those of the image."""
    return with_scale_bar(picture, step * pixel_size.get("X", 1), unit if pixel_size else "px")


def _shown_plane(image: Micrograph) -> dict[str, int]:
    return {axis: n // 2 * (axis == "Z") for axis, n in image.sizes.items() if axis not in "YX"}


def _thumbnail(image: Micrograph, stride: int) -> np.ndarray:
    plane = as_micrograph(image).select(_shown_plane(image))
    if not plane.is_lazy:
        return plane.data[::stride, ::stride]

    def sample(tile: Tile, block: np.ndarray) -> tuple[tuple[int, ...], np.ndarray]:
        top, left = (-start % stride for start in tile.origin)
        return tuple(-(-start // stride) for start in tile.origin), block[
            top::stride, left::stride
        ].copy()

    small = np.empty(
        [-(-n // stride) for n in plane.shape[:2]] + list(plane.shape[2:]), plane.dtype
    )
    for (top, left), part in gather_tiles(sample, plane):
        small[top : top + part.shape[0], left : left + part.shape[1]] = part
    return small


def _stretched(image: np.ndarray) -> np.ndarray:
    """8-bit grey or RGB."""
    pixels = np.atleast_3d(image)
    pixels = (pixels[..., :3] if pixels.shape[-1] >= 3 else pixels[..., 0]).astype(np.float32)
    sample = pixels.ravel()[:: 1 + pixels.size // 10**5 | 1]
    sample = sample[np.isfinite(sample)]
    low, high = np.quantile(sample, [0.001, 0.999]).tolist() if sample.size else (0, 1)
    if low == high:  # a few marks on a blank
        low, high = float(sample.min()), float(sample.max())
    return np.nan_to_num((pixels - low) * (255 / (high - low or 1))).clip(0, 255).astype(np.uint8)
