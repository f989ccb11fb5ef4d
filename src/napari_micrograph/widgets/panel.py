"""The widget that every method gets from its declaration."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, ClassVar, NamedTuple

from magicgui import widgets
from psygnal import Signal
from qtpy.QtCore import QTimer

from napari_micrograph.core import InputError, Method, Role, Run
from napari_micrograph.core.method import Input
from napari_micrograph.core.roles import IMAGE_ROLES
from napari_micrograph.recipes.history import Call
from napari_micrograph.recipes.runner import within
from napari_micrograph.widgets.background import Background
from napari_micrograph.widgets.controls import SettingControl
from napari_micrograph.widgets.fold import Fold, estimates_in_words
from napari_micrograph.widgets.layers_in import is_raster, read_layer, read_region
from napari_micrograph.widgets.layers_out import Drawing, drawings
from napari_micrograph.widgets.layout import aligned_form, make_scrolling, wrapped_text
from napari_micrograph.widgets.models import ModelPicker, model_reader
from napari_micrograph.widgets.pickers import LayerPicker
from napari_micrograph.widgets.placement import layer_calibration
from napari_micrograph.widgets.preview import Preview, View, run_on_view
from napari_micrograph.widgets.publish import attach_measurements, publish
from napari_micrograph.widgets.results import Results
from napari_micrograph.widgets.tracing import Trace, note_measurement

_RASTERS = {*IMAGE_ROLES, Role.MASK, Role.LABELS, Role.CLUSTERS}
_PROGRESS_MS = 250  # a quicker run shows none, which would flicker and cost a repaint
_REGION = Input("region", Role.SHAPES, False, "Analyse only what these shapes cover.", None)


class Outcome(NamedTuple):
    run: Run
    drawings: list[Drawing]
    seconds: float


class MethodPanel(widgets.Container):
    """Inputs, settings, Run and Cancel, and the results that are not layers."""

    method: ClassVar[Method]
    previews: ClassVar[bool] = True  # False where a part of the image alone gives no useful result
    verb: ClassVar[str] = "Run"
    finished = Signal()
    failed = Signal()  # or was cancelled

    def __init__(self, napari_viewer: Any) -> None:
        # Through napari's proxy, the same layer would be a different object each time.
        self.viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        self.inputs = {
            argument.name: ModelPicker(self.viewer, argument)
            if argument.role is Role.MODEL
            else LayerPicker(self.viewer, argument, is_first=not number)
            for number, argument in enumerate(self.method.inputs)
            if argument.role is not Role.TABLE  # no layer holds one
        }
        self.controls = {setting.name: SettingControl(setting) for setting in self.method.settings}
        self.region = LayerPicker(self.viewer, _REGION, is_first=False)
        self.preview_switch = widgets.CheckBox(text="Preview the visible part")
        roles = {argument.role for argument in self.method.inputs if argument.required}
        essential = [self.controls[name] for name in self.method.essential]
        self.form = aligned_form([*self.inputs.values(), *essential])
        others = [c for name, c in self.controls.items() if name not in self.method.essential]
        self.more = Fold([*others, *[self.region] * bool(roles & _RASTERS)])
        self.button = widgets.PushButton(text=self.verb)
        self.progress = widgets.ProgressBar(max=100, visible=False)
        self.status = wrapped_text("")
        summary = wrapped_text(self.method.doc.short_description or "")
        super().__init__(
            widgets=[summary, self.form, self.more, self.button, self.progress, self.status],
            labels=False,
        )
        if self.previews and self.method.main_role in _RASTERS and roles <= {*_RASTERS, Role.MODEL}:
            self.insert(3, self.preview_switch)
        self.results = Results(self.viewer, self.say)
        make_scrolling(self).addWidget(self.results, 1)

        self.background = Background(partial(self.say, error=True))
        self.preview = Preview(
            self.viewer, self._prepare_preview, self._previewed, partial(self.say, error=True)
        )
        self.preview_switch.changed.connect(self.preview.set_active)
        self._showing_estimates = False
        self._sources: list[Any] = []
        self._region: Any = None
        self.step = ""  # its name in a recipe, so that two steps never share a layer
        self.choose_inputs: Callable[[], None] = lambda: None  # a recipe does, before each run
        self.call: Call | None = None  # the last run that finished
        self.shown: dict[str, Any] = {}  # its layers, by the name of their output
        self._timer = QTimer(self.native, interval=_PROGRESS_MS)
        self._timer.timeout.connect(self._tick)
        self._is_announced = True
        self.button.clicked.connect(lambda: self.cancel() if self.background.job else self.run())
        self.more.form.changed.connect(self.form.changed.emit)
        self.form.changed.connect(self._form_changed)
        self.native_parent_changed.connect(self._cancel_if_closed)
        self.viewer.layers.events.removed.connect(self._cancel_if_source_removed)
        self._show_lengths()

    def run(self) -> None:
        """Start the method on the chosen layers. `finish` follows if all goes well."""
        try:
            self.choose_inputs()
            settings, readers = self.read_settings(), self.read_inputs()
        except (InputError, OSError) as error:
            self.say(str(error), error=True)
            return
        self.preview_switch.value = False
        choices = {name: picker.chosen() for name, picker in self.inputs.items()}
        trace = Trace(choices, readers, self.grid, self._region)

        def finish(outcome: Outcome) -> None:
            self.call = trace.call(self.method, outcome.run.settings)
            self.finish(outcome)
            self.finished.emit()

        self.background.start(partial(self.compute, trace.readers, settings), finish)
        self._is_announced = False
        self._timer.start()

    def cancel(self) -> None:
        if self.background.job:
            self.background.cancel()
            self.say("Cancelled.")
            self.failed.emit()

    def read_settings(self) -> dict[str, Any]:
        settings = {name: control.value for name, control in self.controls.items()}
        self.method.check(settings)
        return settings

    def read_inputs(self) -> list[Callable[[], Any]]:
        """For each input, a function that gives its data without touching a layer."""
        chosen = [(picker, picker.chosen()) for picker in self.inputs.values()]
        self._sources = [
            c for picker, c in chosen if isinstance(picker, LayerPicker) and c is not None
        ]

        def reader(picker: Any, choice: Any) -> Callable[[], Any]:
            if choice is None:
                return lambda: None
            is_model = isinstance(picker, ModelPicker)
            return model_reader(choice) if is_model else read_layer(choice, self.grid)

        readers = [reader(*pair) for pair in chosen]
        drawn = self.region.value
        region = self._region = None if drawn is None else read_region(drawn, self.grid)
        if region is None:
            return readers
        return [partial(lambda read: within(read(), region), read) for read in readers]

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
        shown = self.shown = {
            d.name: publish(self.viewer, self.method, run, d, self.grid, self.call, self.step)
            for d in outcome.drawings
        }
        notes = [drawing.note for drawing in outcome.drawings]
        for output in self.method.outputs(run.result):
            if output.role is Role.TABLE:
                attach_measurements(self.grid, output.value)
                if self.call:
                    note_measurement(self._sources, self.call)
            if output.role in (Role.TABLE, Role.SHAPES, Role.MODEL):
                self.results.show_output(output, shown.get(output.name, self.grid))
            if output.role in (Role.TABLE, Role.SHAPES):
                notes.insert(0, f"{len(output.value):,} row{'s' * (len(output.value) != 1)}.")
        self._show_estimates(run)
        if len(run.fits) > 1 and run.estimates:
            notes.append(
                f"Each frame has its own {' and '.join(run.estimates)}; see the layer's metadata."
            )
        else:
            folded = self.more.settings_in_use()
            notes.append(
                estimates_in_words({n: v for n, v in run.estimates.items() if n in folded})
            )
        self.say(" ".join(filter(None, [f"Done in {outcome.seconds:.2f} s.", *notes])))

    def _show_estimates(self, run: Run) -> None:
        self._showing_estimates = True
        for name, value in run.estimates.items():
            if len(run.fits) == 1 and name in self.controls and self.controls[name].auto.value:
                self.controls[name].show_estimate(value)
        self._showing_estimates = False
        if run.fits and run.fits[0].evidence is not None:
            self.results.show_evidence(run.fits[0].evidence)

    def _prepare_preview(self) -> tuple[Any, Callable[[View], tuple[Run, Drawing]]]:
        self.choose_inputs()
        settings, readers = self.read_settings(), self.read_inputs()
        return self.grid, lambda view: run_on_view(
            self.method, [r() for r in readers], settings, view
        )

    def _previewed(self, run: Run, view: View) -> None:
        self._show_estimates(run)
        part = "the middle of the view; zoom in to see all of it" if view.cut_down else "the view"
        self.say(
            f"Preview of {part}."
            + " Estimates are provisional, from this part alone." * bool(run.estimates)
        )

    def _form_changed(self) -> None:
        self._show_lengths()
        if not self._showing_estimates:
            self.preview.schedule()

    def say(self, message: str, *, error: bool = False) -> None:
        self._is_announced = True
        self.status.value = message
        self.status.native.setStyleSheet("color: #e5675f" * error)
        self._show_progress()
        if error:
            self.failed.emit()

    def _tick(self) -> None:
        if self.background.job and not self._is_announced:
            self.say("Running… A method's very first run also compiles it.")
        self._show_progress()

    def _show_progress(self) -> None:
        job = self.background.job
        self.button.text = "Cancel" if job else self.verb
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

    def _cancel_if_source_removed(self) -> None:
        if any(layer not in self.viewer.layers for layer in self._sources):
            self.cancel()
            self.preview_switch.value = False
            self._sources = []

    def _cancel_if_closed(self) -> None:
        if self.native.parent() is None:
            self.cancel()
            self.preview_switch.value = False
