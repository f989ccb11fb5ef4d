"""Going through the planes of an image, for methods that need each plane whole."""

from collections.abc import Iterator
from math import prod

import numpy as np

from napari_micrograph.chunks import loaded
from napari_micrograph.chunks.inputs import repeated
from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.core import InputError, Micrograph, current_job

_MOST_PLANE_PIXELS, _MOST_PIXELS = 25_000_000, 250_000_000


def whole_planes(
    image: Micrograph, labels: Micrograph | None
) -> Iterator[tuple[dict[str, int], np.ndarray, np.ndarray | None]]:
    """Each plane's index and pixels, and its labels. Labels that lack an axis repeat along it."""
    sizes = image.sizes
    if sizes["Y"] * sizes["X"] > _MOST_PLANE_PIXELS or prod(sizes.values()) > _MOST_PIXELS:
        raise InputError(
            f"This method works in memory, on up to {_MOST_PLANE_PIXELS:,} pixels a plane and "
            f"{_MOST_PIXELS:,} in all, but the image has the shape {image.shape}. Crop it."
        )
    labels = labels and repeated(labels, image)
    axes = [axis for axis in sizes if axis not in "YX"]
    for index in np.ndindex(*(sizes[axis] for axis in axes)):
        current_job().check()
        where = dict(zip(axes, index, strict=True))
        yield where, _plane(image, where), _plane(labels, where) if labels else None


def stacked(planes: list[np.ndarray], image: Micrograph) -> Micrograph:
    """A result for each of `whole_planes`, on the image's grid."""
    joined = np.stack(planes, axis=-1).reshape(*planes[0].shape, *_others(image))
    return image.with_data(np.ascontiguousarray(np.moveaxis(joined, (0, 1), _plane_axes(image))))


def _others(image: Micrograph) -> list[int]:
    return [size for axis, size in image.sizes.items() if axis not in "YX"]


def _plane_axes(image: Micrograph) -> list[int]:
    return [image.axes.index(axis) for axis in "YX"]


def _plane(image: Micrograph, where: dict[str, int]) -> np.ndarray:
    return as_block(loaded(image.select(where)).data)
