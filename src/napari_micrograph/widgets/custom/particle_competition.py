"""The scribble widget: makes the layer to paint on, and can follow each stroke."""

from collections.abc import Callable
from typing import Any

from magicgui import widgets
from qtpy.QtCore import QTimer

from napari_micrograph.chunks.memory import remembering
from napari_micrograph.core import InputError
from napari_micrograph.widgets.custom.scribble_layers import (
    SCRIBBLE_KINDS,
    new_scribble_layer,
    read_scribbles,
    stroke_event,
    take_up_next_class,
)
from napari_micrograph.widgets.layers_in import is_raster
from napari_micrograph.widgets.layout import button_row
from napari_micrograph.widgets.panel import MethodPanel, Outcome
from napari_micrograph.widgets.pickers import LayerPicker
from napari_micrograph.widgets.placement import layer_axes
from napari_micrograph.widgets.records import DRAWN_ON, record_of

_PAUSE_MS = 200  # quick strokes in a row start one run
_DOUBT = {"name": "doubt", "colors": [(1, 1, 0, 1), (1, 0, 0, 0)]}  # clear where confident


class _ScribblePicker(LayerPicker):
    def _suitable(self) -> list[Any]:
        drawn = (x for x in reversed(self._viewer.layers) if isinstance(x, SCRIBBLE_KINDS))
        return [layer for layer in drawn if _output_name(layer) is None]

    def _likeliest(self) -> Any:
        return max(self._suitable(), key=lambda layer: record_of(layer) is None, default=None)

    def chosen(self) -> Any:
        if self.value is None:
            raise InputError("Press “Paint a new class”, and draw a stroke on each kind of region.")
        return super().chosen()


class Widget(MethodPanel):
    previews = False  # a part of the image would lack the strokes
    pickers = (LayerPicker, _ScribblePicker)

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.scribbles: Any = self.inputs["scribbles"]
        self.paint = widgets.PushButton(
            text="Paint a new class", tooltip="Takes an unused label. Adds a layer if need be."
        )
        self.live = widgets.CheckBox(text="live", tooltip="Run after each stroke.")
        self.insert(self.index(self.button), button_row(self.paint, self.live))

        self._features: dict = {}
        self._watched: Any = None
        self._pause = QTimer(self.native, interval=_PAUSE_MS, singleShot=True)
        self._pause.timeout.connect(self._run_if_live)
        self.paint.clicked.connect(self.paint_new_class)
        self.live.changed.connect(self._stroke_drawn)
        self.scribbles.changed.connect(self._watch)
        self._watch()

    def paint_new_class(self) -> None:
        try:
            image: Any = self.inputs["image"].chosen()
        except InputError as error:
            self.say(str(error), error=True)
            return
        layer = self.scribbles.value
        # Another method's result, or the strokes on another image, are not ours to paint over.
        if (
            layer is None
            or record_of(layer)
            or layer.metadata.get(DRAWN_ON, image.name) != image.name
        ):
            layer = self.viewer.add_layer(new_scribble_layer(image, layer_axes(image)))
            layer.metadata[DRAWN_ON] = image.name
            self.scribbles.choose(layer)
        self.viewer.layers.selection.active = layer
        number = take_up_next_class(layer)
        then = "press the button again for the next" if number == 1 else "add another, or run"
        self.say(f"Draw a few strokes on one kind of region (class {number}). Then {then}.")

    def read_inputs(self) -> list[Callable[[], Any]]:
        image, scribbles = super().read_inputs()
        layer = self.scribbles.value
        return [image, scribbles if is_raster(layer) else read_scribbles(layer, scribbles)]

    def compute(self, readers: list[Callable[[], Any]], settings: dict[str, Any]) -> Outcome:
        with remembering(self._features):
            return super().compute(readers, settings)

    def finish(self, outcome: Outcome) -> None:
        """Show the labels, or the replay, and leave the brush in the user's hand."""
        stack, strokes = self.viewer.layers, self.scribbles.value
        before, mode = list(stack), getattr(strokes, "mode", None)
        super().finish(outcome)
        replaying = outcome.run.settings["replay"]
        for layer in stack:
            name = _output_name(layer, self.grid)
            if name == "confidence" and layer not in before:
                layer.visible, layer.colormap, layer.opacity = False, _DOUBT, 0.7
            if name in ("labels", "replay"):
                layer.visible = replaying == (name == "replay")
                layer.opacity = layer.opacity if layer in before else 0.4
        if replaying:
            self.viewer.dims.set_current_step(self.viewer.dims.ndim - 3, 0)
            self.say(f"{self.status.value} Play the slider to watch the competition.")
        else:
            self.say(f"{self.status.value} The confidence layer shows where a stroke would help.")
        if strokes is not None and len(stack) > len(before):
            stack.move(stack.index(strokes), len(stack))
            stack.selection.active, strokes.mode = strokes, mode

    def _watch(self) -> None:
        if self._watched is not None:
            stroke_event(self._watched).disconnect(self._stroke_drawn)
        self._watched = self.scribbles.value
        if self._watched is not None:
            stroke_event(self._watched).connect(self._stroke_drawn)

    def _stroke_drawn(self, *_: object) -> None:
        if self.live.value:
            self._pause.start()

    def _run_if_live(self) -> None:
        if self.live.value:
            self.run()

    def _stop(self) -> None:
        super()._stop()
        self.live.value = False
        self._features.clear()


def _output_name(layer: Any, source: Any = None) -> str | None:
    """Which of this method's results a layer shows, optionally only for the image `source`."""
    record = record_of(layer)
    if record is None or record.key.method != "particle_competition":
        return None
    return record.key.output if source is None or record.key.source == source.unique_id else None
