"""A method's inputs and settings as a form."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

from magicgui import widgets
from napari.layers import Layer

from napari_micrograph.core import Method, Role
from napari_micrograph.core.method import Input
from napari_micrograph.core.roles import RASTER_ROLES
from napari_micrograph.recipes.runner import within
from napari_micrograph.widgets.controls import SettingControl
from napari_micrograph.widgets.fold import Fold
from napari_micrograph.widgets.layers_in import is_raster, read_layer, read_region
from napari_micrograph.widgets.layout import aligned_form, wrapped_text
from napari_micrograph.widgets.models import ModelPicker, model_reader
from napari_micrograph.widgets.pickers import LayerPicker
from napari_micrograph.widgets.placement import layer_calibration
from napari_micrograph.widgets.records import unwrapped

RASTERS = {*RASTER_ROLES, Role.CLUSTERS}
_REGION = Input("region", Role.SHAPES, False, "Analyse only what these shapes cover.", None)


class MethodForm(widgets.Container):
    """A picker per input and a control per setting, the rarer ones folded away."""

    method: ClassVar[Method]
    pickers: ClassVar[tuple[type[LayerPicker], ...]] = ()  # for first inputs that are special

    def __init__(self, napari_viewer: Any) -> None:
        self.viewer = unwrapped(napari_viewer)
        self.inputs = {
            argument.name: self._picker(number, argument)
            for number, argument in enumerate(self.method.inputs)
            if argument.role is not Role.TABLE  # no layer holds one
        }
        self.controls = {setting.name: SettingControl(setting) for setting in self.method.settings}
        self.region = LayerPicker(self.viewer, _REGION, is_first=False)
        essential = [self.controls[name] for name in self.method.essential]
        self.form = aligned_form([*self.inputs.values(), *essential])
        others = [c for name, c in self.controls.items() if name not in self.method.essential]
        self.more = Fold([*others, *[self.region] * bool(self.needed_roles & RASTERS)])
        summary = wrapped_text(self.method.doc.short_description or "")
        super().__init__(widgets=[summary, self.form, self.more], labels=False)
        # As last read:
        self._chosen: dict[str, Any] = {}
        self._region: Any = None
        self.more.form.changed.connect(self.form.changed.emit)
        self.form.changed.connect(self._show_lengths)
        self._show_lengths()

    @property
    def needed_roles(self) -> set[Role]:
        return {argument.role for argument in self.method.inputs if argument.required}

    def read_settings(self) -> dict[str, Any]:
        settings = {name: control.value for name, control in self.controls.items()}
        self.method.check(settings)
        return settings

    def read_inputs(self) -> list[Callable[[], Any]]:
        """For each input, a function that gives its data without touching a layer."""
        self._chosen = {name: picker.chosen() for name, picker in self.inputs.items()}

        def reader(choice: Any) -> Callable[[], Any]:
            if choice is None:
                return lambda: None
            is_layer = isinstance(choice, Layer)
            return read_layer(choice, self.grid) if is_layer else model_reader(choice)

        readers = [reader(choice) for choice in self._chosen.values()]
        drawn = self.region.value
        region = self._region = None if drawn is None else read_region(drawn, self.grid)
        if region is None:
            return readers
        return [partial(lambda read: within(read(), region), read) for read in readers]

    @property
    def _sources(self) -> list[Any]:
        return [choice for choice in self._chosen.values() if isinstance(choice, Layer)]

    @property
    def grid(self) -> Any:
        """The layer on whose pixels the last run's results lie."""
        return next(filter(is_raster, self._sources), self._sources[0])

    def show_estimates(self, estimates: Mapping[str, Any]) -> None:
        for name, value in estimates.items():
            if name in self.controls and self.controls[name].auto.value:
                self.controls[name].show_estimate(value)

    def _picker(self, number: int, argument: Input) -> LayerPicker | ModelPicker:
        if argument.role is Role.MODEL:
            return ModelPicker(self.viewer, argument)
        kind = self.pickers[number] if number < len(self.pickers) else LayerPicker
        return kind(self.viewer, argument, is_first=not number)

    def _show_lengths(self) -> None:
        layers = [
            p.value
            for p in self.inputs.values()
            if isinstance(p, LayerPicker) and p.value is not None
        ]
        pixel_size, unit = layer_calibration(layers[0]) if layers else ({}, "")
        for control in self.controls.values():
            control.set_pixel_width(pixel_size.get("X"), unit)
