"""The start panel: say what you want to find, and get a recipe's steps and a sample."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from magicgui import widgets
from qtpy.QtWidgets import QFileDialog

from napari_micrograph.catalog import find_method
from napari_micrograph.core import InputError, Role
from napari_micrograph.core.errors import plain_message
from napari_micrograph.core.method import Input
from napari_micrograph.recipes.history import Call, Given, plan_for
from napari_micrograph.recipes.recipe import open_recipe
from napari_micrograph.widgets.background import Background
from napari_micrograph.widgets.export import ask_and_export
from napari_micrograph.widgets.goals import GOALS, Goal, recipe_of
from napari_micrograph.widgets.layers_in import is_raster, read_raster
from napari_micrograph.widgets.layout import (
    aligned_form,
    button_row,
    show_message,
    when_closed,
    wrapped_text,
)
from napari_micrograph.widgets.manifest import BATCH_TITLE, PLUGIN
from napari_micrograph.widgets.pickers import LayerPicker
from napari_micrograph.widgets.records import OF_RECIPE, original_name, record_of, unwrapped
from napari_micrograph.widgets.steps import Steps
from napari_micrograph.widgets.tracing import given_layer


class _InputPicker(LayerPicker):
    """Follows the picture that the user opened last."""

    def __init__(self, viewer: Any) -> None:
        super().__init__(viewer, Input("image", Role.IMAGE, True, "What to analyse.", None), False)
        self.settled = True
        viewer.layers.events.inserted.connect(self._follow)

    def _follow(self, event: Any) -> None:
        layer = event.value
        if layer in self._suitable() and not record_of(layer) and OF_RECIPE not in layer.metadata:
            self.choose(layer)

    def offer(self, role: Role) -> None:
        self._argument = self._argument._replace(role=role)
        self.refresh()


class StartPanel(widgets.Container):
    def __init__(self, napari_viewer: Any) -> None:
        self.viewer = unwrapped(napari_viewer)
        self._files: list[Path] = []
        self.goal = widgets.ComboBox(choices=self._goals, label="I want")
        self.image = _InputPicker(self.viewer)
        self.description, self.status = wrapped_text(""), wrapped_text("")
        self.sample_button = self._button("Try a sample", self.open_sample)
        self.open_button = self._button("Open a recipe…", self._ask_for_recipe)
        self.button = self._button("Run all steps", self.run)
        self.save_button = self._button("Save as recipe…", self.save)
        self.folder_button = self._button("Run on a folder…", self.run_on_folder)
        super().__init__(
            widgets=[
                aligned_form([self.goal, self.image]),
                self.description,
                button_row(self.sample_button, self.open_button),
                self.button,
                self.status,
                button_row(self.save_button, self.folder_button),
            ],
            labels=False,
        )
        self.background = Background(partial(self.say, error=True))
        self.steps: Any = None
        self.goal.changed.connect(self._reporting(self._lay_out))
        self.image.changed.connect(self._use_image)
        self.image.changed.connect(self._look_at_image)
        when_closed(self, lambda: self.steps.cancel())
        self._lay_out()

    def open_sample(self) -> None:
        opened = self.viewer.open_sample(PLUGIN, self.goal.value.sample)
        for layer in self.viewer.layers:
            layer.visible &= layer in opened
        self.image.choose(opened[0])

    def open_recipe(self, path: str | Path) -> None:
        """Lay out the steps of a recipe file."""
        path = Path(path).absolute()
        open_recipe(path)  # a faulty one leaves the panel as it is
        with self.goal.changed.blocked():
            self._files += [path] * (path not in self._files)
            self.goal.reset_choices()
            self.goal.value = path
        self._lay_out()

    def run(self) -> None:
        if self.steps.is_running:
            self.steps.cancel()
            self.say("Cancelled.")
            return
        self.steps.run()

    def save(self) -> None:
        goal = self.goal.value
        trains = getattr(goal, "applies", "") and find_method(goal.recipe).main_role is Role.MODEL
        parts = [self._applying_the_model(goal).main()] if trains else self.steps.saved_parts()
        ask_and_export(self, plan_for(parts), ".toml")

    def run_on_folder(self) -> None:
        """Open the batch panel, after saving the steps if they are no longer the recipe's."""
        goal = self.goal.value
        if getattr(goal, "applies", ""):
            parts = [self._applying_the_model(goal).main()]
        elif self.steps.is_changed:
            parts = self.steps.saved_parts()
        else:
            self._open_batch(getattr(goal, "recipe", goal))
            return
        ask_and_export(self, plan_for(parts), ".toml", lambda done: self._open_batch(done.path))

    def say(self, message: str, *, error: bool = False) -> None:
        show_message(self.status, message, error)
        self.status.visible = bool(message)
        self.button.text = "Cancel" if self.steps.is_running else "Run all steps"

    def _applying_the_model(self, goal: Goal) -> Call:
        (panel,) = self.steps.panels.values()
        if (model := panel.results.outputs.get("model")) is None:
            raise InputError("There is no model yet. Make one on this image first.")
        layer = self.image.chosen()
        image = given_layer("image", layer, read_raster(layer))
        return Call(
            find_method(goal.applies), {}, [image, Given("model", Role.MODEL, model, model)]
        )

    def _open_batch(self, recipe: str | Path) -> None:
        dock, batch = self.viewer.window.add_plugin_dock_widget(PLUGIN, BATCH_TITLE, tabify=True)
        batch.recipe.value = recipe
        dock.show()
        dock.raise_()

    def _goals(self, *_: object) -> list[tuple[str, Any]]:
        return [*GOALS.items(), *((f"The recipe {path.stem}", path) for path in self._files)]

    def _lay_out(self) -> None:
        goal, old = self.goal.value, self.steps
        recipe = open_recipe(goal) if isinstance(goal, Path) else recipe_of(goal)
        self.steps = Steps(self.viewer, recipe)
        self.steps.progressed.connect(self.say)
        layout = self.native.layout()
        layout.insertWidget(layout.count() - 1, self.steps, 1)
        if old is not None:
            old.discard()
        self.description.value = recipe.description
        self.sample_button.enabled = isinstance(goal, Goal)
        self.button.visible = len(recipe.steps) > 1 or isinstance(goal, Path)
        self.image.offer(self.steps.input_role)
        self._use_image()
        self.say("")

    def _use_image(self) -> None:
        self.steps.use_input(self.image.value)

    def _look_at_image(self) -> None:
        """A sample and the user's picture may differ a thousandfold in size."""
        image = self.image.value
        if image not in self.viewer.layers or not is_raster(image):
            return
        samples = {x.name for x in self.viewer.layers if x.source.sample} - {image.name}
        for layer in () if image.source.sample else self.viewer.layers:
            layer.visible &= original_name(layer) not in samples
        low, high = image.extent.world[:, -2:]
        camera = self.viewer.scene.camera
        camera.center = (*camera.center[:-2], *(low + high) / 2)
        camera.zoom = 0.95 * np.min(self.viewer.canvas.size / (high - low + image.extent.step[-2:]))

    def _ask_for_recipe(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self.native, "Open a recipe", "", "*.toml")
        if path:
            self.open_recipe(path)

    def _button(self, text: str, action: Callable[[], None]) -> Any:
        button = widgets.PushButton(text=text)
        button.clicked.connect(self._reporting(action))
        return button

    def _reporting(self, action: Callable[[], None]) -> Callable[[], None]:
        def act() -> None:
            try:
                action()
            except (InputError, OSError) as error:
                self.say(plain_message(error), error=True)

        return act
