"""The CNN's training panel: outlining, several images, a live plot, Stop and more training."""

from collections.abc import Callable
from typing import Any

import numpy as np
from magicgui import widgets
from qtpy.QtCore import QTimer

from napari_micrograph.cnn.summary import summary_of
from napari_micrograph.cnn.watch import TrainingWatch
from napari_micrograph.core import InputError
from napari_micrograph.widgets import widget_class
from napari_micrograph.widgets.custom.training_layers import (
    TrainingPicker,
    last_class,
    outlines_on,
    take_up_class,
    with_classes,
)
from napari_micrograph.widgets.layers_in import read_layer
from napari_micrograph.widgets.layout import button_row, wrapped_text
from napari_micrograph.widgets.panel import MethodPanel, Outcome
from napari_micrograph.widgets.pickers import LayerPicker
from napari_micrograph.widgets.records import DRAWN_ON

_ADVICE = (
    "Outline a dozen objects, or paint every kind of region in a Labels layer. You need not mark "
    "them all: what you leave out is not taught as background if it looks like what you marked."
)


class Widget(MethodPanel):
    verb = "Train"
    pickers = (LayerPicker, TrainingPicker)

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.image: Any = self.inputs["images"]
        self.drawn: Any = self.inputs["labels"]
        self.class_name = widgets.LineEdit(
            value="object", tooltip="What you outline next, such as pore, crack or background."
        )
        self.outline = widgets.PushButton(text="Outline", tooltip="Adds a layer if need be.")
        self.keep = widgets.PushButton(
            text="Add image", tooltip="Keep this image and its labels, and choose another pair."
        )
        self.kept: list[tuple[Any, Any]] = []
        self._kept_names = wrapped_text("")
        self.forget = widgets.PushButton(text="Clear", tooltip="Train on the chosen image alone.")
        self._kept_row = button_row(self._kept_names, self.forget)
        self.stop = widgets.PushButton(text="Stop and keep the best", visible=False)
        self.go_on = widgets.PushButton(
            text="Train more", tooltip="Go on from the last model, with any new labels."
        )
        self.insert(
            self.index(self.more),
            button_row(widgets.Label(value="class"), self.class_name, self.outline, self.keep),
        )
        self.insert(self.index(self.more), self._kept_row)
        for button in (self.go_on, self.stop):
            self.insert(self.index(self.button) + 1, button)

        # Never shown. Its run follows the training, so one Cancel serves both.
        self._applier = widget_class("classify_pixels")(self.viewer)
        self._idle = self._applier.background
        self._applier.finished.connect(self._classified)
        self._watch, self._plotted, self._steps = TrainingWatch(), 0, 0
        self._is_training = False
        self._follower = QTimer(self.native, interval=250)
        self._follower.timeout.connect(self._follow)
        self.image.changed.connect(self.drawn.follow)
        self.drawn.changed.connect(self._suggest_class)
        self.outline.clicked.connect(self.start_outlining)
        self.keep.clicked.connect(self.keep_pair)
        self.forget.clicked.connect(lambda: self._set_kept([]))
        self.stop.clicked.connect(lambda: self._watch.stop())
        self.go_on.clicked.connect(self.train_more)
        self.viewer.layers.events.removed.connect(self._drop_removed)
        self._set_kept([])
        self._suggest_class()
        self._follow()
        self.say(_ADVICE)

    def start_outlining(self) -> None:
        try:
            image = self.image.chosen()
        except InputError as error:
            self.say(str(error), error=True)
            return
        name = self.class_name.value.strip() or "object"
        layer = outlines_on(self.viewer, image, self.drawn.value)
        self.drawn.choose(layer)
        self.viewer.layers.selection.active = layer
        take_up_class(layer, name)
        self.say(f"Draw closely around a dozen of the kind “{name}”, large and small. Then train.")

    def keep_pair(self) -> None:
        try:
            pair = self.image.chosen(), self.drawn.chosen()
        except InputError as error:
            self.say(str(error), error=True)
            return
        self._set_kept([*self._others(), pair])
        pair[1].metadata.setdefault(DRAWN_ON, pair[0].name)
        self.say("Now choose the next image, and outline it or choose its labels.")

    def train_more(self) -> None:
        picker: Any = self.inputs["start"]
        chosen, picker.value = picker.value, self.results.outputs["model"]
        self.run()
        picker.value = chosen

    def run(self) -> None:
        self._watch, self._plotted = TrainingWatch(), 0
        self._steps = self.controls["steps"].value
        self._applier.background = self._idle  # or losing its last image would cancel this run
        super().run()
        self._is_training = bool(self.background.job)
        self._follower.start()
        self._follow()

    def read_inputs(self) -> list[Callable[[], Any]]:
        image, labels, start = super().read_inputs()
        pairs = [(image, with_classes(self.drawn.value, labels))]
        for picture, drawn in self._others():
            if drawn is self.drawn.value:
                raise InputError(
                    f"{drawn.name!r} labels {picture.name!r}. Outline {self.image.value.name!r} "
                    "too, or choose its own labels."
                )
            read = with_classes(drawn, read_layer(drawn, picture))
            pairs.append((read_layer(picture, picture), read))
        if len(pairs) == 1:
            return [*pairs[0], start]
        return [lambda: [i() for i, _ in pairs], lambda: [read() for _, read in pairs], start]

    def compute(self, readers: list[Callable[[], Any]], settings: dict[str, Any]) -> Outcome:
        with self._watch:
            return super().compute(readers, settings)

    def finish(self, outcome: Outcome) -> None:
        self._is_training = False
        super().finish(outcome)
        self._summary = f"Done in {outcome.seconds:.0f} s. {summary_of(outcome.run.result)}"
        self._applier.inputs["image"].value = self.grid
        self._applier.inputs["model"].value = outcome.run.result
        self._applier.region.value = self.region.value
        self._applier.background = self.background
        self._applier.run()
        self.say("Trained. Classifying the image…")
        self._follow()

    def _classified(self) -> None:
        self.shown = self._applier.shown
        self.say(self._summary)
        stack, drawn = self.viewer.layers, self.drawn.value
        if drawn is not None and drawn not in self.shown.values():  # ready for more labelling
            stack.move(stack.index(drawn), len(stack))
            stack.selection.active = drawn
        self._follow()

    def _follow(self) -> None:
        """Bring the plot and the buttons up to date."""
        model, checks = self.results.outputs.get("model"), self._watch.checks[:]
        if not self.background.job:
            self._follower.stop()
            if self._is_training and self._plotted and model:  # failed or cancelled
                self.results.show_evidence(model)
            self._is_training = False
        elif self._is_training and len(checks) > self._plotted:
            from napari_micrograph.plots.training import Curves  # matplotlib is slow to load

            self._plotted = len(checks)
            self.results.show_evidence(Curves(np.array(checks), self._steps))
            self.say(f"Step {checks[-1].step} of {self._steps}.")
        self.stop.visible = self._is_training
        self.go_on.visible = bool(model) and not self.background.job

    def _suggest_class(self) -> None:
        self.class_name.value = last_class(self.drawn.value) or self.class_name.value

    def _others(self) -> list[tuple[Any, Any]]:
        return [pair for pair in self.kept if pair[0] is not self.image.value]

    def _set_kept(self, pairs: list[tuple[Any, Any]]) -> None:
        self.kept = pairs
        self._kept_names.value = f"Also trains on {', '.join(image.name for image, _ in pairs)}."
        self._kept_row.visible = bool(pairs)

    def _drop_removed(self) -> None:
        self._set_kept([pair for pair in self.kept if all(x in self.viewer.layers for x in pair)])
