"""The widget that every method gets from its declaration."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, ClassVar, NamedTuple

from magicgui import widgets
from qtpy.QtCore import Qt, QTimer

from napari_micrograph.core import InputError, Method, Role, Run
from napari_micrograph.files.models import open_model
from napari_micrograph.widgets.background import Background
from napari_micrograph.widgets.controls import SettingControl
from napari_micrograph.widgets.layers_in import is_raster, read_layer
from napari_micrograph.widgets.layers_out import Drawing, drawings
from napari_micrograph.widgets.pickers import LayerPicker, ModelPicker
from napari_micrograph.widgets.placement import layer_calibration
from napari_micrograph.widgets.publish import attach_measurements, publish
from napari_micrograph.widgets.results import Results


class Outcome(NamedTuple):
    run: Run
    drawings: list[Drawing]
    seconds: float


class MethodPanel(widgets.Container):
    """Inputs, settings, Run and Cancel, and the results that are not layers."""

    method: ClassVar[Method]

    def __init__(self, napari_viewer: Any) -> None:
        # Through napari's proxy, the same layer would be a different object each time.
        self.viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.inputs = {
            argument.name: ModelPicker(argument)
            if argument.role is Role.MODEL
            else LayerPicker(self.viewer, argument, is_first=not number)
            for number, argument in enumerate(self.method.inputs)
        }
        self.controls = {setting.name: SettingControl(setting) for setting in self.method.settings}
        self.form = widgets.Container()
        self.form.extend([*self.inputs.values(), *self.controls.values()])  # aligns the labels
        self.form.margins = (0, 0, 0, 0)
        self.button = widgets.PushButton(text="Run")
        self.progress = widgets.ProgressBar(max=100, visible=False)
        self.status = _text("")
        summary = _text(self.method.doc.short_description or "")
        super().__init__(
            widgets=[summary, self.form, self.button, self.progress, self.status], labels=False
        )
        self.results = Results(self.viewer, self.say)
        self.native.layout().addWidget(self.results, 1)

        self.background = Background(partial(self.say, error=True))
        self._sources: list[Any] = []
        self._timer = QTimer(self.native, interval=100)
        self._timer.timeout.connect(self._show_progress)
        self.button.clicked.connect(lambda: self.cancel() if self.background.job else self.run())
        self.form.changed.connect(self._show_lengths)
        self.native_parent_changed.connect(self._cancel_if_closed)
        events = self.viewer.layers.events
        for event in (events.inserted, events.removed, events.renamed):
            event.connect(self._layers_changed)
        self._show_lengths()

    def run(self) -> None:
        """Start the method on the chosen layers. `finish` follows if all goes well."""
        try:
            settings = {name: control.value for name, control in self.controls.items()}
            self.method.check(settings)
            readers = self.read_inputs()
        except InputError as error:
            self.say(str(error), error=True)
            return
        self.background.start(partial(self.compute, readers, settings), self.finish)
        self.say("Running… A method's very first run also compiles it.")
        self._timer.start()

    def cancel(self) -> None:
        if self.background.job:
            self.background.cancel()
            self.say("Cancelled.")

    def read_inputs(self) -> list[Callable[[], Any]]:
        """For each input, a function that gives its data without touching a layer."""
        chosen = [(picker, picker.chosen()) for picker in self.inputs.values()]
        self._sources = [
            c for picker, c in chosen if isinstance(picker, LayerPicker) and c is not None
        ]

        def reader(picker: Any, choice: Any) -> Callable[[], Any]:
            if choice is None:
                return lambda: None
            return (
                partial(open_model, choice)
                if isinstance(picker, ModelPicker)
                else read_layer(choice, self.grid)
            )

        return [reader(*pair) for pair in chosen]

    @property
    def grid(self) -> Any:
        """The layer on whose pixels the last run's results lie."""
        return next(filter(is_raster, self._sources), self._sources[0])

    def compute(self, readers: list[Callable[[], Any]], settings: dict[str, Any]) -> Outcome:
        """Runs off the GUI thread."""
        start = perf_counter()
        run = self.method.run(*(read() for read in readers), **settings)
        return Outcome(run, drawings(self.method, run.result), perf_counter() - start)

    def finish(self, outcome: Outcome) -> None:
        run = outcome.run
        shown = {
            d.name: publish(self.viewer, self.method, run, d, self.grid) for d in outcome.drawings
        }
        notes = [drawing.note for drawing in outcome.drawings]
        for output in self.method.outputs(run.result):
            if output.role is Role.TABLE:
                attach_measurements(self.grid, output.value)
            if output.role in (Role.TABLE, Role.SHAPES, Role.MODEL):
                self.results.show_output(output, shown.get(output.name, self.grid))
            if output.role in (Role.TABLE, Role.SHAPES):
                notes.insert(0, f"{len(output.value):,} rows.")
        for name, value in run.estimates.items():
            if len(run.fits) == 1 and name in self.controls and self.controls[name].auto.value:
                self.controls[name].show_estimate(value)
        if len(run.fits) > 1 and run.estimates:
            notes.append(
                f"Each frame has its own {' and '.join(run.estimates)}; see the layer's metadata."
            )
        if run.fits and run.fits[0].evidence is not None:
            self.results.show_evidence(run.fits[0].evidence)
        self.say(" ".join(filter(None, [f"Done in {outcome.seconds:.2f} s.", *notes])))

    def say(self, message: str, *, error: bool = False) -> None:
        self.status.value = message
        self.status.native.setStyleSheet("color: #e5675f" * error)
        self._show_progress()

    def _show_progress(self) -> None:
        job = self.background.job
        self.button.text = "Cancel" if job else "Run"
        self.progress.visible = bool(job)
        if job:
            self.progress.value = round(100 * job.progress)
        else:
            self._timer.stop()

    def _show_lengths(self) -> None:
        layers = [
            p.value
            for p in self.inputs.values()
            if isinstance(p, LayerPicker) and p.value is not None
        ]
        pixel_size, unit = layer_calibration(layers[0]) if layers else ({}, "")
        for control in self.controls.values():
            control.set_pixel_width(pixel_size.get("X"), unit)

    def _layers_changed(self) -> None:
        if any(layer not in self.viewer.layers for layer in self._sources):
            self.cancel()
            self._sources = []
        for picker in self.inputs.values():
            if isinstance(picker, LayerPicker):
                picker.refresh()

    def _cancel_if_closed(self) -> None:
        if self.native.parent() is None:
            self.cancel()


def _text(text: str) -> Any:
    label = widgets.Label(value=text)
    label.native.setTextFormat(Qt.TextFormat.PlainText)
    label.native.setWordWrap(True)
    label.native.setSizePolicy(
        label.native.sizePolicy().Policy.Preferred, label.native.sizePolicy().Policy.Minimum
    )
    return label
