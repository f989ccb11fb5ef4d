"""The start panel: say what you want to find, and get a recipe's steps and a sample."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from magicgui import widgets
from qtpy.QtWidgets import QFileDialog

from napari_micrograph.catalog import find_method
from napari_micrograph.core import InputError, Role
from napari_micrograph.core.method import Input
from napari_micrograph.recipes.history import Call, Given, plan_for
from napari_micrograph.recipes.recipe import FORMAT_VERSION, INPUT, Recipe, Step, open_recipe
from napari_micrograph.widgets.background import Background, plain_message
from napari_micrograph.widgets.export import ask_and_export
from napari_micrograph.widgets.layers_in import is_raster, read_raster
from napari_micrograph.widgets.layout import aligned_form, button_row, wrapped_text
from napari_micrograph.widgets.manifest import BATCH_TITLE, PLUGIN
from napari_micrograph.widgets.pickers import LayerPicker
from napari_micrograph.widgets.records import OF_RECIPE, record_of
from napari_micrograph.widgets.steps import Steps
from napari_micrograph.widgets.tracing import given_layer


class Goal(NamedTuple):
    sample: str
    recipe: str  # a built-in one or, if it learns from the user's strokes, a method
    description: str = ""
    applies: str = ""  # the method that takes what was learnt to other images


GOALS = {
    "Bright particles": Goal("bright_particles", "particles"),
    "Dark pores": Goal("xray_pores", "pores"),
    "Nuclei or cells": Goal("fluorescent_nuclei", "nuclei"),
    "Pearlite in steel": Goal("pearlite_steel", "pearlite"),
    "Regions, from a few scribbles": Goal(
        "scribbled_alloy",
        "particle_competition",
        "Paint a stroke on each kind of region, and the rest is filled in.",
        "apply_competition",
    ),
    "Anything, by training": Goal(
        "xray_training",
        "train_pixel_classifier",
        "Outline a few examples, train for about a minute, then apply it to a folder.",
        "classify_pixels",
    ),
}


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
        self.viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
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
        self.background = Background(self.say)
        self.steps: Any = None
        self.goal.changed.connect(self._reporting(self._lay_out))
        self.image.changed.connect(self._use_image)
        self.image.changed.connect(self._look_at_image)
        self.native_parent_changed.connect(self._cancel_if_closed)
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

    def say(self, message: str) -> None:
        self.status.value = message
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
        recipe = open_recipe(goal) if isinstance(goal, Path) else _recipe_of(goal)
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
            original = layer.metadata.get("micrograph", {}).get("original", layer.name)
            layer.visible &= original not in samples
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
                self.say(plain_message(error))

        return act

    def _cancel_if_closed(self) -> None:
        if self.native.parent() is None:
            self.steps.cancel()


def _recipe_of(goal: Goal) -> Recipe:
    if not goal.applies:
        return open_recipe(goal.recipe)
    # Its strokes are the user's to draw, so only the image is wired.
    step = Step(name="labels", method=goal.recipe, inputs=[INPUT], save=True)
    return Recipe(version=FORMAT_VERSION, description=goal.description, steps=[step])
