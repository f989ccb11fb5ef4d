"""The layers that users scribble on: making one, choosing the next class, and reading it."""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from napari import layers
from napari.utils.colormaps import label_colormap

from napari_micrograph.core.roles import column_named
from napari_micrograph.pcc.scribbles import CLASS_COLUMNS
from napari_micrograph.widgets.placement import placement_like

SCRIBBLE_KINDS = (layers.Labels, layers.Shapes, layers.Points)
_MOST_PAINTED_PIXELS = 2**27  # napari allocates a Labels layer whole


def new_scribble_layer(image: Any, axes: str) -> Any:
    """An empty layer on `image`, whose axes are `axes`: Labels, or Shapes if it is huge."""
    sizes = dict(zip(axes, map(int, image.level_shapes[0]), strict=False))
    if axes.startswith("C"):  # one stroke serves all channels
        del sizes["C"]
    options = placement_like(image, "".join(sizes)) | {"name": f"{image.name} scribbles"}
    if prod(sizes.values()) > _MOST_PAINTED_PIXELS:
        return layers.Shapes(ndim=len(sizes), edge_width=3, opacity=1, **options)
    layer = layers.Labels(np.zeros(tuple(sizes.values()), np.uint8), opacity=1, **options)
    layer.brush_size = max(3, min(sizes["Y"], sizes["X"]) // 150)
    return layer


def take_up_next_class(layer: Any) -> int:
    """Get ready to draw a class that is not on the layer yet, and return its number."""
    if isinstance(layer, layers.Labels):
        number = layer.selected_label = int(layer.data.max()) + 1
        layer.mode = "paint"
        return number
    number = int(np.nan_to_num(_classes(layer)).max(initial=0)) + 1
    layer.selected_data = set()  # or the selected strokes would change too
    if column := _class_column(layer):
        layer.feature_defaults = layer.feature_defaults.assign(**{column: number})
    colour = label_colormap().map(number)
    if isinstance(layer, layers.Shapes):
        layer.current_edge_color, layer.mode = colour, "add_path"
    else:
        layer.current_face_color, layer.mode = colour, "add"
    return number


def read_scribbles(layer: Any, read: Callable[[], Any]) -> Callable[[], Any]:
    """What `read_layer` gave for Shapes or Points, with a class for each."""
    table = read().assign(**{CLASS_COLUMNS[0]: _classes(layer)})
    return lambda: table


def stroke_event(layer: Any) -> Any:
    return layer.events.paint if isinstance(layer, layers.Labels) else layer.events.data


def _class_column(layer: Any) -> str | None:
    return column_named(layer.features, *CLASS_COLUMNS)


def _classes(layer: Any) -> np.ndarray:
    """From the layer's features, or else a class per colour in the order of first use."""
    if column := _class_column(layer):
        return layer.features[column].to_numpy()
    is_shapes = isinstance(layer, layers.Shapes)
    colours = np.hstack([layer.face_color, layer.edge_color]) if is_shapes else layer.face_color
    numbers: dict[tuple, int] = {}
    return np.array([numbers.setdefault(tuple(c), len(numbers) + 1) for c in colours.round(2)], int)
