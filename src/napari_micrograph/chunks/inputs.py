"""Brings whatever users pass into the form that each role promises to a method."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np

from napari_micrograph.chunks.channels import reduce_colour
from napari_micrograph.chunks.drivers import map_tiles
from napari_micrograph.chunks.tiling import Tile
from napari_micrograph.core import InputError, Method, Micrograph, Role
from napari_micrograph.core.arrays import as_array, with_nan
from napari_micrograph.core.micrograph import guess_axes
from napari_micrograph.core.roles import IMAGE_ROLES, is_table


def prepare_inputs(method: Method, data: Sequence[Any]) -> list[Any]:
    """Rasters become Micrographs on a common calibration, and points become tables."""
    given = [item for item in data if isinstance(item, Micrograph)]
    reference = max(given, key=lambda image: bool(image.pixel_size), default=None)
    prepared = []
    for argument, item in zip(method.inputs, data, strict=True):
        if item is None and argument.required:
            raise InputError(f"{method.name} needs a value for {argument.name!r}.")
        is_model = argument.role is Role.MODEL and item is not None
        if is_model and not isinstance(item, argument.annotation):
            kind = (*get_args(argument.annotation), argument.annotation)[0].__name__
            raise InputError(f"{method.name} needs a {kind}, but got a {type(item).__name__}.")
        prepared.append(None if item is None else _prepare(item, argument.role, reference))
    pairs = list(zip(method.inputs, prepared, strict=True))
    image = next((item for argument, item in pairs if argument.role in IMAGE_ROLES), None)
    return [item if a.role in IMAGE_ROLES else _on_axes_of(image, item) for a, item in pairs]


def _on_axes_of(image: Any, labels: Any) -> Any:
    """Labels without the axes of length 1 that their image lacks."""
    if not isinstance(image, Micrograph) or not isinstance(labels, Micrograph):
        return labels
    spare = {axis: 0 for axis, n in labels.sizes.items() if n == 1 and axis not in image.sizes}
    return labels.select(spare) if spare else labels


def _prepare(item: Any, role: Role, reference: Micrograph | None) -> Any:
    if role is Role.CLUSTERS:
        role = Role.POINTS if is_table(item) else Role.LABELS
    if role is Role.POINTS:
        from napari_micrograph.core.tables import as_points  # pandas is slow to import

        return as_points(item)
    if role in (Role.SHAPES, Role.TABLE, Role.MODEL):
        return item
    image = as_micrograph(item, reference, colour=role in IMAGE_ROLES)
    if "S" in image.axes:
        image = reduce_colour(image, role)
    if role is Role.CHANNELS and "C" in image.axes and "S" not in image.axes:
        data = np.moveaxis(image.data, image.axes.index("C"), -1)
        image = image.with_data(data, image.axes.replace("C", "") + "S")
    if role is Role.MASK and image.dtype.kind == "f":
        image = map_tiles(_finite, image)
    if role is Role.LABELS and not np.can_cast(image.dtype, np.int64):
        image = map_tiles(_whole_numbers, image)
    if image.region is not None:
        blank = np.float32(np.nan) if role in IMAGE_ROLES else image.dtype.type(0)
        image = replace(map_tiles(partial(_blank_outside, image.region, blank), image), region=None)
    return image


def inside(region: Any, tile: Tile) -> np.ndarray:
    """Which of the tile's pixels lie in the region. Without one, all do."""
    if region is None:
        return np.ones((), bool)
    from napari_micrograph.chunks.polygons import paint_polygons  # shapely is slow to import

    return paint_polygons(np.array([region]), np.ones(1, bool), tile)


def _blank_outside(region: Any, blank: Any, tile: Tile, block: np.ndarray) -> np.ndarray:
    kept = inside(region, tile)
    return np.where(kept.reshape(kept.shape + (1,) * (block.ndim - 2)), block, blank)


def as_micrograph(
    item: Any, reference: Micrograph | None = None, *, colour: bool = True
) -> Micrograph:
    """`item` as a Micrograph of NumPy or dask data, taking what it lacks from `reference`."""
    if not isinstance(item, Micrograph):
        data = as_array(item)
        same_grid = reference and data.shape == tuple(reference.sizes.values())
        axes = "".join(reference.sizes) if reference and same_grid else ""
        item = Micrograph(data, axes)
        if "S" in item.axes and not colour:
            item = item.with_data(data, guess_axes(data.shape, colour=False))
    if reference and not item.pixel_size:
        item = replace(item, pixel_size=reference.pixel_size, unit=reference.unit)
    if not item.is_lazy:
        return item
    from napari_micrograph.chunks.lazy import as_dask  # dask is slow to import

    data = as_dask(item.data, item.axes)
    return item.with_data(data.map_blocks(with_nan) if np.ma.isMaskedArray(data._meta) else data)


def repeated(labels: Micrograph, image: Micrograph) -> Micrograph:
    """`labels` on the image's grid, repeated along the axes that they lack."""
    if [item for item in image.sizes.items() if item[0] in labels.axes] != [*labels.sizes.items()]:
        raise InputError(
            f"The inputs must have the same size, but have {image.shape} and {labels.shape} pixels."
        )
    if labels.shape == image.shape:
        return labels
    data = labels.data[tuple(slice(None) if axis in labels.axes else None for axis in image.axes)]
    return image.with_data(np.broadcast_to(data, image.shape))


def _finite(tile: Tile, block: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(block), block, 0)


def _whole_numbers(tile: Tile, block: np.ndarray) -> np.ndarray:
    block = _finite(tile, block)
    with np.errstate(invalid="ignore"):
        labels = block.astype(np.int64)
    if (labels != block).any():
        raise InputError(
            "Labels must be whole numbers under 2**63. Threshold and label this image first."
        )
    return labels
