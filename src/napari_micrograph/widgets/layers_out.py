"""From a method's outputs to what napari draws. Nothing here touches a layer."""

import weakref
from contextlib import ExitStack
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from napari.utils.colormaps import label_colormap

from napari_micrograph.chunks import loaded, sample_windows
from napari_micrograph.chunks.drivers import loaded_together
from napari_micrograph.core import Method, Micrograph, Role
from napari_micrograph.core.geometry import measure_outlines
from napari_micrograph.core.method import Output, map_parts
from napari_micrograph.core.roles import IMAGE_ROLES
from napari_micrograph.core.tables import axis_column, grid_of
from napari_micrograph.files import images
from napari_micrograph.widgets.records import WholeTable, vertex_checksum

# Beyond these, napari takes many seconds to add a layer.
MOST_POINTS, MOST_SHAPES = 100_000, 10_000
_NOISE_COLOUR = (0.6, 0.6, 0.6, 1)


class Drawing(NamedTuple):
    name: str
    kind: str
    data: Any
    axes: str
    options: dict[str, Any]
    note: str = ""  # says what is not drawn
    whole_table: WholeTable | None = None
    part: str = ""  # the output that it shows, unless it is only a picture of the result

    def fits(self, layer: Any) -> bool:
        """Whether `layer` can take this data in place of its own."""
        is_pyramid = self.kind in ("image", "labels") and isinstance(self.data, list)
        return (
            (type(layer).__name__.lower(), layer.ndim) == (self.kind, len(self.axes))
            and getattr(layer, "rgb", None) == self.options.get("rgb")
            and layer.multiscale == is_pyramid
        )


def drawings(method: Method, result: Any) -> list[Drawing]:
    """What to show of a result. A lazy one is computed now: into memory, or if large to disk."""
    lazy = [
        o for o in method.outputs(result) if isinstance(o.value, Micrograph) and o.value.is_lazy
    ]
    computed: dict[int, list[Micrograph]] = {}
    for sizes in {tuple(output.value.sizes.items()) for output in lazy}:
        alike = [output for output in lazy if tuple(output.value.sizes.items()) == sizes]
        computed |= {id(o.value): levels for o, levels in zip(alike, _computed(alike), strict=True)}
    result = map_parts(lambda part: computed.get(id(part), [part])[0], result)
    pyramids = {id(levels[0]): levels for levels in computed.values()}
    outputs = method.outputs(method.show(result) if method.show else result)
    parts = {id(output.value): output.name for output in method.outputs(result)}
    return [
        draw(o, pyramids.get(id(o.value)))._replace(part=parts.get(id(o.value), ""))
        for o in outputs
        if o.role not in (Role.TABLE, Role.MODEL)
    ]


def _computed(outputs: list[Output]) -> list[list[Micrograph]]:
    """The levels of each. They are of one size, and share their work."""
    lazy = [output.value for output in outputs]
    if prod(lazy[0].sizes.values()) <= images.MOST_LOADED_PIXELS:
        return [[image] for image in loaded_together(lazy)]
    from napari_micrograph.chunks.storing import pyramid_on, stored_together  # slow to import

    with ExitStack() as unfinished:
        # New folders each time, because dask's cache would show the old pixels of rewritten ones.
        folders = [
            TemporaryDirectory(prefix="napari-micrograph-", ignore_cleanup_errors=True)
            for _ in outputs
        ]
        paths = [Path(unfinished.enter_context(folder)) for folder in folders]
        bases = stored_together(lazy, [path / "0" for path in paths])
        pyramids = [
            pyramid_on(base, path, labels=output.role not in IMAGE_ROLES)
            for base, path, output in zip(bases, paths, outputs, strict=True)
        ]
        unfinished.pop_all()
    for base, folder in zip(bases, folders, strict=True):
        weakref.finalize(base.data, folder.cleanup)
    return pyramids


def draw(output: Output, levels: list[Micrograph] | None = None) -> Drawing:
    if output.role in _DRAW:
        return _DRAW[output.role](output)
    levels = levels or [loaded(output.value)]
    data = [level.data for level in levels] if len(levels) > 1 else loaded(levels[0]).data
    axes = "".join(levels[0].sizes)
    if output.role not in IMAGE_ROLES or levels[0].dtype == bool:
        return Drawing(output.name, "labels", data, axes, {})
    sample = sample_windows(levels[0], 256, 9) if len(levels) > 1 else data
    options = {"rgb": "S" in levels[0].axes, "contrast_limits": contrast_limits(np.asarray(sample))}
    return Drawing(output.name, "image", data, axes, options)


def contrast_limits(pixels: np.ndarray) -> tuple[float, float]:
    outer = pixels.shape[: -2 if pixels.shape[-1] < 5 else -1]
    rows = np.arange(0, prod(outer), 1 + pixels.size // 2**18 | 1)  # whole rows are quick to read
    sample = pixels[np.unravel_index(rows, outer)] if outer else pixels
    if not np.isfinite(sample).all():
        sample = sample[np.isfinite(sample)]
    low, high = (float(sample.min()), float(sample.max())) if sample.size else (0, 1)
    return low, high if high > low else low + 1


def _colours(table: pd.DataFrame) -> np.ndarray:
    """A colour per cluster, the same as in a Labels layer of those clusters."""
    clusters = (
        table["cluster"].to_numpy(np.int64) if "cluster" in table else np.ones(len(table), int)
    )
    colours = label_colormap(49).map(clusters + (0 in clusters)).reshape(-1, 4)
    colours[clusters < 0] = _NOISE_COLOUR
    return colours


def _points(output: Output) -> Drawing:
    table, axes = output.value, grid_of(output.value)[0]
    shown = table.iloc[:: -(-len(table) // MOST_POINTS) or 1]
    total = table.attrs.get("thinned_from", len(table))
    columns = [axis_column(axis) for axis in axes]
    options = {
        "size": 1.0,
        "features": shown.drop(columns=columns).reset_index(drop=True),
        "border_width": 0,
    }
    if len(shown):
        options["face_color"] = _colours(shown)
    positions = shown[columns].to_numpy(float)
    if total == len(shown):
        return Drawing(output.name, "points", positions, axes, options)
    note = f"Only {len(shown):,} of {total:,} points are drawn."
    return Drawing(
        output.name,
        "points",
        positions,
        axes,
        options,
        note,
        WholeTable(table, vertex_checksum(positions)),
    )


def _shapes(output: Output) -> Drawing:
    table, axes = output.value, grid_of(output.value)[0]
    largest = np.argsort(-measure_outlines(table["geometry"], shapely.area), kind="stable")[
        :MOST_SHAPES
    ]
    shown = table.iloc[np.sort(largest)].reset_index(drop=True)
    planes = shown[[axis_column(axis) for axis in axes[:-2]]].to_numpy(float)
    paths = [_path(geometry)[:, ::-1] for geometry in shown["geometry"]]
    data = [
        np.hstack([np.tile(plane, (len(yx), 1)), yx])
        for plane, yx in zip(planes, paths, strict=True)
    ]
    options: dict[str, Any] = {"features": shown.drop(columns="geometry")}
    if len(shown):
        kinds = np.where(shapely.area(shown["geometry"].to_numpy()) > 0, "polygon", "path").tolist()
        options |= {
            "shape_type": kinds,
            "edge_color": "yellow",
            "face_color": "transparent",
            "edge_width": 0.7,
        }
    if len(shown) == len(table):
        return Drawing(output.name, "shapes", data, axes, options)
    note = (
        f"Only the largest {len(shown):,} of {len(table):,} outlines are drawn; the table has all."
    )
    return Drawing(
        output.name, "shapes", data, axes, options, note, WholeTable(table, vertex_checksum(data))
    )


def _path(geometry: Any) -> np.ndarray:
    """One list of vertices. napari cuts holes along edges that are walked there and back."""
    rings = shapely.get_rings(shapely.get_parts(geometry))
    if len(rings) > 1:
        outer, *others = map(shapely.get_coordinates, rings)
        return np.vstack([outer, *(part for ring in others for part in (ring, outer[:1]))])[:-1]
    xy = shapely.get_coordinates(geometry)
    if len(xy) == 1:  # a point becomes a short dash
        return xy + np.array([[-0.35, 0], [0.35, 0]])
    return xy[:-1] if len(rings) else xy


_DRAW = {Role.POINTS: _points, Role.SHAPES: _shapes}
