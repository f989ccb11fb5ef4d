"""Calibrating an image by hand or from its scale bar."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from magicgui import widgets
from napari import layers

from napari_micrograph.core import InputError, Micrograph, Role
from napari_micrograph.core.method import Input
from napari_micrograph.files.image_file import micrometres_in
from napari_micrograph.widgets.controls import FloatEditor
from napari_micrograph.widgets.layout import aligned_form, wrapped_text
from napari_micrograph.widgets.pickers import LayerPicker
from napari_micrograph.widgets.placement import (
    between_grids,
    data_to_world,
    layer_axes,
    layer_calibration,
    placement_like,
)
from napari_micrograph.widgets.records import original_name, unwrapped

_IMAGE = Input("image", Role.IMAGE, True, "The image to calibrate.", None)
_LINE = Input("scale bar", Role.SHAPES, False, "The layer with a line along the scale bar.", None)


class PixelSizePanel(widgets.Container):
    def __init__(self, napari_viewer: Any) -> None:
        self.viewer = unwrapped(napari_viewer)
        self.image = LayerPicker(self.viewer, _IMAGE, is_first=False)
        self.line = LayerPicker(self.viewer, _LINE, is_first=False)
        self.length = FloatEditor(1, 1e-9, 1e9)
        self.unit = widgets.ComboBox(choices=["nm", "µm", "mm"], value="µm", label="unit")
        self.draw_button = widgets.PushButton(text="Draw a line along the scale bar")
        self.button = widgets.PushButton(text="Set pixel size")
        self.status = wrapped_text("Type the width of a pixel, or draw a line and type its length.")
        self._name_length()
        form = aligned_form([self.image, self.line, self.length, self.unit])
        super().__init__(widgets=[self.status, form, self.draw_button, self.button], labels=False)
        self.native.layout().addStretch()
        self.line.changed.connect(self._name_length)
        self.draw_button.clicked.connect(lambda: self._reporting(self._start_line))
        self.button.clicked.connect(lambda: self._reporting(self._calibrate))

    def _name_length(self) -> None:
        self.length.label = "pixel width" if self.line.value is None else "bar length"

    def _reporting(self, action: Any) -> None:
        try:
            self.status.value = action()
        except InputError as error:
            self.status.value = str(error)

    def _start_line(self) -> str:
        image = self.image.chosen()
        width = max(1, image.level_shapes[0][-1] / 400)
        placement = placement_like(image, "YX")
        line = self.viewer.add_shapes(
            name="scale bar", ndim=2, edge_color="yellow", edge_width=width, **placement
        )
        line.mode, self.line.value = "add_line", line
        return "Drag from one end of the scale bar to the other, then type its length."

    def _calibrate(self) -> str:
        image, line = self.image.chosen(), self.line.chosen()
        size = self.length.value * (micrometres_in(self.unit.value) or 1)
        if line is not None:
            size /= _length_in_pixels(line, image)
        _stretch(self.viewer, image, (size, size), "um")
        return f"A pixel of {image.name!r} is now {size:.5g} µm wide. Measure again to use it."


def calibrate_as(viewer: Any, layer: Any, image: Micrograph) -> None:
    """Give `layer` the axes and the pixel size of `image`, where they differ."""
    if (axes := "".join(image.sizes)) != layer_axes(layer):
        layer.axis_labels = list(axes.lower())
    if image.pixel_size and (image.pixel_size, image.unit) != layer_calibration(layer):
        unit = "um" if image.unit == "um" else "pixel"
        first = axes.find("Z") if "Z" in image.pixel_size and "Z" in axes else -2
        _stretch(viewer, layer, [image.pixel_size.get(a, 1) for a in axes[first:]], unit)


def _stretch(viewer: Any, image: Any, sizes: Sequence[float], unit: str) -> None:
    """Set the step along the last axes."""
    steps, units = np.linalg.norm(data_to_world(image)[:-1, :-1], axis=0), image.units[-2:]
    factors = sizes / steps[-len(sizes) :]
    # Layers that lie on the image must stay on it, and one in pixels would undo the units.
    for layer in [other for other in viewer.layers if _lies_on(other, image, units)]:
        own = factors[-layer.ndim :]
        stretch = np.diag([*np.ones(layer.ndim - len(own)), *own, 1])
        if np.array_equal(layer.affine.affine_matrix, np.eye(layer.ndim + 1)):
            layer.scale, layer.translate = (
                np.diag(stretch)[:-1] * v for v in (layer.scale, layer.translate)
            )
        else:
            layer.affine = stretch @ layer.affine.affine_matrix
        layer.units = (*layer.units[: -len(own)], *[unit] * len(own))
    viewer.reset_view()


def _lies_on(layer: Any, image: Any, units: tuple) -> bool:
    """The image, its results, and anything drawn over it; not another picture."""
    is_drawn = not isinstance(layer, layers.Image) and "micrograph" not in layer.metadata
    belongs = is_drawn or original_name(layer) == image.name
    return layer is image or (belongs and layer.units[-2:] == units)


def _length_in_pixels(line: Any, image: Any) -> float:
    if not line.nshapes or line.shape_type[-1] not in ("line", "path"):
        raise InputError(f"Draw a line along the scale bar in {line.name!r}, or choose none.")
    start, end = line.data[-1][[0, -1], -2:]
    if length := float(np.linalg.norm(between_grids(line, image)[-3:-1, -3:-1] @ (end - start))):
        return length
    raise InputError("The line has no length. Drag it along the scale bar.")
