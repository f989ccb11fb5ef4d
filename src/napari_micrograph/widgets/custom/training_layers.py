"""The layers that hold a CNN's training labels: choosing one, drawing on it, and reading it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from napari import layers
from napari.utils.colormaps import label_colormap

from napari_micrograph.cnn.examples import CLASS_COLUMNS
from napari_micrograph.core import InputError
from napari_micrograph.widgets.custom.scribble_layers import read_scribbles
from napari_micrograph.widgets.pickers import LayerPicker
from napari_micrograph.widgets.placement import layer_axes, placement_like
from napari_micrograph.widgets.records import DRAWN_ON, PREVIEW, record_of

_CLASS = CLASS_COLUMNS[0]


class TrainingPicker(LayerPicker):
    """Offers Shapes as well as Labels, and prefers what the user drew."""

    def _suitable(self) -> list[Any]:
        drawn = (x for x in self._viewer.layers if isinstance(x, layers.Shapes | layers.Labels))
        return [layer for layer in drawn if PREVIEW not in layer.metadata][::-1]

    def _likeliest(self) -> Any:
        return max(self._suitable(), key=lambda x: (not record_of(x), x.visible), default=None)

    def follow(self, image: Any) -> None:
        """Choose the outlines that were drawn on `image`, if there are any."""
        own = (x for x in self._suitable() if image and x.metadata.get(DRAWN_ON) == image.name)
        if layer := next(own, None):
            self.choose(layer)

    def chosen(self) -> Any:
        if self.value is None:
            raise InputError("Press “Outline”, and draw around a few objects.")
        return super().chosen()


def outlines_on(viewer: Any, image: Any, chosen: Any) -> Any:
    """The `chosen` layer if it holds the user's outlines on `image`, or else a new one."""
    is_users = isinstance(chosen, layers.Shapes) and not record_of(chosen)
    if is_users and chosen.metadata.setdefault(DRAWN_ON, image.name) == image.name:
        return chosen
    axes = layer_axes(image).removeprefix("C")  # one outline serves all channels
    return viewer.add_shapes(
        ndim=len(axes),
        name=f"{image.name} outlines",
        opacity=1,
        metadata={DRAWN_ON: image.name},
        **placement_like(image, axes),
    )


def last_class(layer: Any) -> str:
    has_classes = isinstance(layer, layers.Shapes) and _CLASS in layer.features and len(layer.data)
    return str(layer.features[_CLASS].iloc[-1]) if has_classes else ""


def take_up_class(layer: Any, name: str) -> None:
    """Get ready to outline objects of that class. Shapes that have no class yet join it."""
    layer.selected_data = set()  # or the selected shapes would change too
    old = layer.features[_CLASS].astype(str) if _CLASS in layer.features else name
    layer.features = layer.features.assign(**{_CLASS: pd.Series(old, layer.features.index, object)})
    layer.feature_defaults = layer.feature_defaults.assign(**{_CLASS: name})
    classes = layer.features[_CLASS].to_numpy()
    alike = np.flatnonzero(classes == name)
    unused = label_colormap().map(len(set(classes)) + 2)
    layer.current_edge_color = layer.edge_color[alike[0]] if len(alike) else unused
    layer.current_face_color = "transparent"
    layer.mode = "add_polygon_lasso"


def with_classes(layer: Any, read: Callable[[], Any]) -> Callable[[], Any]:
    """What `read_layer` gave. Shapes without features get a class for each of their colours."""
    if isinstance(layer, layers.Shapes) and layer.features.columns.empty:
        return read_scribbles(layer, read)
    if isinstance(layer, layers.Labels) and isinstance(layer.data, np.ndarray):
        painted = read()
        painted = painted.with_data(painted.data.copy())  # the user may paint on
        return lambda: painted
    return read
