"""Which pixels of a layer are on the screen."""

from typing import Any, NamedTuple

import numpy as np

from napari_micrograph.core import InputError
from napari_micrograph.widgets.placement import layer_axes


class View(NamedTuple):
    """The rows, columns and plane in view, and whether there was too much to take it all."""

    cuts: dict[str, slice]
    cut_down: bool


def visible_part(viewer: Any, layer: Any, most_side: int = 2048) -> View:
    if tuple(viewer.dims.displayed) != (viewer.dims.ndim - 2, viewer.dims.ndim - 1):
        raise InputError("This needs a 2D view of the image's own plane.")
    shape = np.array(layer.level_shapes[0])
    factor = layer.downsample_factors[layer.data_level]
    low, high = np.rint((layer.corner_pixels + np.array([[0], [1]])) * factor).astype(int)
    # For a pyramid napari rounds these up to whole chunks, and keeps them when zooming in.
    if layer.multiscale and len({other.units[-2:] for other in viewer.layers}) == 1:
        near, far = _on_screen(viewer, layer)
        if (np.maximum(low[-2:], near) < np.minimum(high[-2:], far)).all():
            low[-2:], high[-2:] = np.maximum(low[-2:], near), np.minimum(high[-2:], far)
    plane = np.rint(layer.world_to_data(viewer.dims.point)).astype(int).clip(0, shape - 1)
    low[:-2], high[:-2] = plane[:-2], plane[:-2] + 1
    high = np.minimum(high, shape)
    excess = np.maximum(high - low - most_side, 0)
    ends = zip((low + excess // 2).tolist(), (high - (excess + 1) // 2).tolist(), strict=True)
    return View({a: slice(*e) for a, e in zip(layer_axes(layer), ends, strict=True)}, excess.any())


def _on_screen(viewer: Any, layer: Any) -> tuple[np.ndarray, np.ndarray]:
    """The first and the end row and column that the camera sees."""
    camera = viewer.scene.camera
    reach = np.array(viewer.canvas.size) / camera.zoom / 2
    corners = camera.center[-2:] + reach * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    pixels = np.array([layer.world_to_data((*viewer.dims.point[:-2], *c))[-2:] for c in corners])
    return np.floor(pixels.min(axis=0)).astype(int), np.ceil(pixels.max(axis=0)).astype(int) + 1
