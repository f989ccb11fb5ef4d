"""From napari layers to a method's inputs."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shapely
from napari import layers

from napari_micrograph.core import InputError, Micrograph, Role
from napari_micrograph.core.region import covered_by
from napari_micrograph.core.roles import IMAGE_ROLES
from napari_micrograph.core.tables import axis_column, calibrated, grid_of
from napari_micrograph.widgets.placement import between_grids, layer_axes, layer_calibration
from napari_micrograph.widgets.records import WHOLE_TABLE, unedited_record, vertex_checksum

# For each role, the kinds of layer that can supply it, the most likely first.
LAYER_KINDS: dict[Role, tuple[type, ...]] = {
    **dict.fromkeys(IMAGE_ROLES, (layers.Image,)),
    Role.MASK: (layers.Labels, layers.Image),
    Role.LABELS: (layers.Labels, layers.Image),
    Role.POINTS: (layers.Points,),
    Role.CLUSTERS: (layers.Points, layers.Labels),
    Role.SHAPES: (layers.Shapes,),
}


def is_raster(layer: Any) -> bool:
    return isinstance(layer, layers.Image | layers.Labels)


def shares_pixels(layer: Any, grid: Any) -> bool:
    """Whether the two have the same coordinates and, if both are rasters, the same size."""
    if layer is grid:
        return True
    shared = min(layer.ndim, grid.ndim)
    shapes = {tuple(x.level_shapes[0][-shared:]) for x in (layer, grid) if is_raster(x)}
    return len(shapes) < 2 and _is_identity(between_grids(layer, grid))


def read_layer(layer: Any, grid: Any) -> Callable[[], Any]:
    """Take the layer's data now, and return a function that puts it on the layer `grid`'s pixels.

    The function touches no layer, so it can run on another thread.
    """
    if not is_raster(layer):
        table = read_table(layer, grid)
        return lambda: table
    image = read_raster(layer)
    if shares_pixels(layer, grid):
        return lambda: image
    to_layer = between_grids(grid, layer)
    shape = grid.level_shapes[0][-len(to_layer) + 1 :]
    if image.is_lazy or image.ndim != len(shape):
        raise InputError(
            f"{layer.name!r} does not lie on the pixels of {grid.name!r}. "
            "Give them the same scale and size."
        )
    return partial(_resampled, image, to_layer, tuple(shape), *layer_calibration(grid))


def read_raster(layer: Any) -> Micrograph:
    data = layer.data[0] if layer.multiscale else layer.data
    return Micrograph(
        data,
        layer_axes(layer) + "S" * getattr(layer, "rgb", False),
        *layer_calibration(layer),
        layer.metadata.get("region"),
    )


def read_table(layer: Any, grid: Any) -> pd.DataFrame:
    """A Points or Shapes layer in the pixels of `grid`, with any rows that it does not draw."""
    record = unedited_record(layer)
    if record and record.table is not None and shares_pixels(layer, grid):
        table = record.table.copy(deep=False)
        return calibrated(table, grid_of(table)[0], *layer_calibration(grid))
    if WHOLE_TABLE not in layer.metadata:
        return (_read_points if isinstance(layer, layers.Points) else _read_shapes)(layer, grid)
    table, checksum = layer.metadata[WHOLE_TABLE]
    if checksum != vertex_checksum(layer.data) or not _is_identity(between_grids(layer, grid)):
        raise InputError(
            f"{layer.name!r} draws only part of its result, and has been edited or moved since. "
            "Run its method again, or use the labels instead."
        )
    return table


def read_region(layer: Any, grid: Any) -> Any:
    """The area that a Shapes layer's closed shapes cover, in the pixels of `grid`."""
    region = covered_by(read_table(layer, grid))
    if not region.area:
        raise InputError(
            f"Draw a rectangle, ellipse or polygon in {layer.name!r}, or choose no region."
        )
    return region


def _is_identity(matrix: np.ndarray) -> bool:
    return np.allclose(matrix, np.eye(len(matrix)), atol=1e-6)


def _resampled(
    image: Micrograph, matrix: np.ndarray, shape: tuple[int, ...], pixel_size: dict, unit: str
) -> Micrograph:
    from scipy.ndimage import affine_transform

    data = affine_transform(image.data, matrix, output_shape=shape, order=0, mode="grid-constant")
    return Micrograph(data, image.axes, pixel_size, unit)


def _on_grid(coordinates: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    shared = coordinates[:, -len(matrix) + 1 :]
    return shared.copy() if _is_identity(matrix) else shared @ matrix[:-1, :-1].T + matrix[:-1, -1]


def _read_points(layer: Any, grid: Any) -> pd.DataFrame:
    positions = _on_grid(np.asarray(layer.data, float), between_grids(layer, grid))
    axes = layer_axes(grid)[-positions.shape[1] :]
    columns = {
        axis_column(axis): column if axis in "ZYX" else np.rint(column).astype(int)
        for axis, column in zip(axes, positions.T, strict=True)
    }
    features = layer.features.drop(columns=list(columns), errors="ignore").reset_index(drop=True)
    return calibrated(
        pd.concat([pd.DataFrame(columns), features], axis=1), axes, *layer_calibration(grid)
    )


def _read_shapes(layer: Any, grid: Any) -> pd.DataFrame:
    matrix = between_grids(layer, grid)
    axes = layer_axes(grid)[-len(matrix) + 1 :]
    vertices = [_on_grid(np.asarray(shape, float), matrix) for shape in layer.data]
    table = layer.features.reset_index(drop=True).assign(
        **{axis_column(a): [round(v[0, i]) for v in vertices] for i, a in enumerate(axes[:-2])},
        geometry=[
            _geometry(v[:, :-3:-1], kind)
            for v, kind in zip(vertices, layer.shape_type, strict=True)
        ],
    )
    if "cluster" in table:
        # A shape that the user adds inherits the last one's features, but is an object of its own.
        keys = ["cluster", *map(axis_column, axes[:-2])]
        added = table.duplicated(keys) | table["cluster"].isna()
        table.loc[added, "cluster"] = (
            np.nan_to_num(table["cluster"].max()) + 1 + np.arange(added.sum())
        )
    return calibrated(table, axes, *layer_calibration(grid))


def _geometry(xy: np.ndarray, kind: str) -> Any:
    if kind == "ellipse":  # given by the corners of its box
        angles = np.linspace(0, 2 * np.pi, 128, endpoint=False)[:, None]
        xy = (
            xy.mean(axis=0)
            + (np.cos(angles) * (xy[1] - xy[0]) + np.sin(angles) * (xy[3] - xy[0])) / 2
        )
    xy = xy.round(6)  # as in a saved file, or a pixel on the edge could change sides there
    return (
        shapely.LineString(xy) if kind in ("line", "path") or len(xy) < 3 else shapely.Polygon(xy)
    )
