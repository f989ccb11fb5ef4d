"""A recipe's steps as tabs of the methods' own panels, each feeding the next."""

from functools import partial
from typing import Any

from napari import layers
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QTabWidget

from napari_micrograph.core import InputError, Role
from napari_micrograph.core.roles import IMAGE_ROLES
from napari_micrograph.recipes.history import Part
from napari_micrograph.recipes.recipe import INPUT, Recipe, Step
from napari_micrograph.recipes.wiring import check_part
from napari_micrograph.widgets import widget_class
from napari_micrograph.widgets.layers_in import is_raster, read_raster
from napari_micrograph.widgets.pixel_size import calibrate_as
from napari_micrograph.widgets.placement import layer_axes, placement_like
from napari_micrograph.widgets.reader import read_layers
from napari_micrograph.widgets.records import OF_RECIPE, part_of


class Steps(QTabWidget):
    """Running a step runs the later ones too, so that no result is left out of date."""

    progressed = Signal(str)

    def __init__(self, viewer: Any, recipe: Recipe) -> None:
        super().__init__()
        self.viewer, self.recipe = viewer, recipe
        self.panels: dict[str, Any] = {}
        self._sources: dict[str, Any] = {}  # the layer or model path behind the input and each file
        self._shows_last = False  # whoever is tuning one step stays on its tab
        for number, step in enumerate(recipe.steps):
            panel = self.panels[step.name] = _panel_for(viewer, step)
            panel.choose_inputs = partial(self._choose_inputs, step)
            panel.finished.connect(partial(self._go_on_after, number))
            panel.failed.connect(partial(self._stop_at, number))
            self.addTab(panel.native, step.name.replace("_", " ").replace("&", "&&"))
            self.setTabToolTip(number, f"{number + 1}. {panel.method.title}")
        self.tabBar().setVisible(len(self.panels) > 1)

    @property
    def is_running(self) -> bool:
        return any(panel.background.job for panel in self.panels.values())

    @property
    def is_changed(self) -> bool:
        """Whether a setting or a region is no longer the recipe's."""
        return any(
            _settings(panel) != dict(panel.method.check(step.settings))
            or panel.region.value is not self._source(step.region)
            for step, panel in zip(self.recipe.steps, self.panels.values(), strict=True)
        )

    @property
    def input_role(self) -> Role:
        """What the recipe starts from: a picture, unless no step takes one."""
        roles = [
            argument.role
            for step, panel in zip(self.recipe.steps, self.panels.values(), strict=True)
            for argument, name in zip(panel.method.inputs, step.inputs, strict=False)
            if name == INPUT
        ]
        return roles[0] if roles and not {*roles} & {*IMAGE_ROLES} else Role.IMAGE

    def use_input(self, layer: Any) -> None:
        """Point the steps at `layer`. The later ones wait until the first has run on it."""
        if layer is self._sources.get(INPUT):
            return
        self.cancel()
        self._sources = {INPUT: layer}
        for panel in self.panels.values():
            panel.call = None
        first = self.panels[self.recipe.steps[0].name]
        for picker, name in zip(first.inputs.values(), self.recipe.steps[0].inputs, strict=False):
            if name == INPUT and layer in self.viewer.layers:
                picker.choose(layer)  # for its buttons that draw on the image

    def run(self) -> None:
        """All steps, from the first."""
        self._shows_last = True
        self._run(0)

    def cancel(self) -> None:
        for panel in self.panels.values():
            panel.cancel()
            panel.preview_switch.value = False

    def discard(self) -> None:
        for panel in self.panels.values():
            panel.native.setParent(None)  # as when its dock is closed
        self.setParent(None)

    def saved_parts(self) -> list[Part]:
        """What the recipe saves, as last run."""
        calls = [(step, self.panels[step.name].call) for step in self.recipe.steps if step.save]
        if not all(p.call and p.call.settings == _settings(p) for p in self.panels.values()):
            raise InputError("Run the steps first.")
        if not calls:
            raise InputError("No step of this recipe saves its result.")
        return [
            call.main() if step.save is True else Part(call, str(step.save)) for step, call in calls
        ]

    def _open(self, name: str, image: Any) -> None:
        path = self.recipe.files[name]
        if path.suffix.lower() == ".npz":
            self._sources[name] = path
        elif self._source(name) is None:
            data, options, kind = read_layers(str(path))[0]
            layer = layers.Layer.create(data, options, kind)
            layer.name, layer.visible, layer.metadata[OF_RECIPE] = name, kind != "image", True
            for key, value in placement_like(image, layer_axes(layer)).items():
                setattr(layer, key, value)
            self._sources[name] = self.viewer.add_layer(layer)

    def _choose_inputs(self, step: Step) -> None:
        panel, image = self.panels[step.name], self._source(INPUT)
        first = self.panels[self.recipe.steps[0].name]
        if image is None:
            raise InputError("Open an image, or try a sample.")
        if panel is first:
            if is_raster(image):
                calibrate_as(self.viewer, image, self.recipe.input.applied_to(read_raster(image)))
            for name in self.recipe.files:
                self._open(name, image)
        wanted = [*zip(panel.inputs.values(), step.inputs, strict=False)]
        for picker, name in [*wanted, (panel.region, step.region)]:
            if name and (source := self._source(name)) is None:
                raise InputError(f"This step needs a layer with “{name}”. Run all steps first.")
            if name:
                picker.choose(source)
        if INPUT in step.inputs and not any(own.region for own in self.recipe.steps):
            panel.region.choose(first.region.value)  # or fractions would be of the whole image

    def _source(self, name: str) -> Any:
        step, _, part = name.partition(".")
        if step not in self.panels:
            source = self._sources.get(name)
        elif (panel := self.panels[step]).call:
            part = part or panel.call.main().name
            made = (x for x in panel.shown.values() if part_of(x) == Part(panel.call, part))
            is_model = check_part(step, panel.method, name.partition(".")[2]) is Role.MODEL
            source = panel.results.outputs["model"] if is_model else next(made, None)
        else:
            return None
        return None if hasattr(source, "unique_id") and source not in self.viewer.layers else source

    def _run(self, number: int) -> None:
        panel = self.panels[self.recipe.steps[number].name]
        panel.run()
        if panel.background.job:
            self.progressed.emit(f"Step {number + 1} of {len(self.panels)}: {panel.method.title}…")

    def _go_on_after(self, number: int) -> None:
        if number + 1 < len(self.panels):
            self._run(number + 1)
            return
        for step in self.recipe.steps:
            for layer in () if step.save else self.panels[step.name].shown.values():
                layer.visible = False  # they would cover the image and the result
        self._stop_at(number if self._shows_last else self.currentIndex())

    def _stop_at(self, number: int) -> None:
        self._shows_last = False
        self.setCurrentIndex(number)
        self.progressed.emit("")


def _settings(panel: Any) -> dict[str, Any]:
    return dict(panel.method.check(panel.read_settings()))


def _panel_for(viewer: Any, step: Step) -> Any:
    panel = widget_class(step.method)(viewer)
    panel.step = step.name
    for name, value in step.settings.items():
        panel.controls[name].value = value
    for picker, name in zip(panel.inputs.values(), step.inputs, strict=False):
        picker.visible = not name  # the recipe chooses
    return panel
