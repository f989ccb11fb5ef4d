"""The widget that every method gets from its declaration."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, ClassVar, NamedTuple

from magicgui import widgets
from psygnal import Signal
from qtpy.QtCore import QTimer

from napari_micrograph.core import InputError, Role, Run
from napari_micrograph.recipes.history import Call
from napari_micrograph.widgets.background import Background
from napari_micrograph.widgets.fold import estimates_in_words
from napari_micrograph.widgets.form import RASTERS, MethodForm
from napari_micrograph.widgets.layers_out import Drawing, drawings
from napari_micrograph.widgets.layout import (
    make_scrolling,
    show_message,
    when_closed,
    wrapped_text,
)
from napari_micrograph.widgets.preview import Preview, run_on_view
from napari_micrograph.widgets.publish import attach_measurements, publish
from napari_micrograph.widgets.results import Results
from napari_micrograph.widgets.tracing import Trace, note_measurement
from napari_micrograph.widgets.view import View

_PROGRESS_MS = 250  # a quicker run shows none, which would flicker and cost a repaint


class Outcome(NamedTuple):
    run: Run
    drawings: list[Drawing]
    seconds: float


class MethodPanel(MethodForm):
    """The form with Run and Cancel, a preview, and the results that are not layers."""

    previews: ClassVar[bool] = True  # False where a part of the image alone gives no useful result
    verb: ClassVar[str] = "Run"
    finished = Signal()
    failed = Signal()  # or was cancelled

    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.preview_switch = widgets.CheckBox(text="Preview the visible part")
        self.button = widgets.PushButton(text=self.verb)
        self.progress = widgets.ProgressBar(max=100, visible=False)
        self.status = wrapped_text("")
        on_rasters = {self.method.main_role, *self.needed_roles - {Role.MODEL}} <= RASTERS
        self.extend([self.preview_switch] * (self.previews and on_rasters))
        self.extend([self.button, self.progress, self.status])
        self.results = Results(self.viewer, self.say)
        make_scrolling(self).addWidget(self.results, 1)

        self.background = Background(partial(self.say, error=True))
        self.preview = Preview(
            self.viewer, self._prepare_preview, self._previewed, partial(self.say, error=True)
        )
        self.preview_switch.changed.connect(self.preview.set_active)
        self._showing_estimates = False
        self.step = ""  # its name in a recipe, so that two steps never share a layer
        self.choose_inputs: Callable[[], None] = lambda: None  # a recipe does, before each run
        self.call: Call | None = None  # the last run that finished
        self.shown: dict[str, Any] = {}  # its layers, by the name of their output
        self._timer = QTimer(self.native, interval=_PROGRESS_MS)
        self._timer.timeout.connect(self._tick)
        self._is_announced = True
        self.button.clicked.connect(lambda: self.cancel() if self.background.job else self.run())
        self.form.changed.connect(self._form_changed)
        when_closed(self, self._stop)
        self.viewer.layers.events.removed.connect(self._let_go_of_removed)

    def run(self) -> None:
        """Start the method on the chosen layers. `finish` follows if all goes well."""
        try:
            self.choose_inputs()
            settings, readers = self.read_settings(), self.read_inputs()
        except (InputError, OSError) as error:
            self.say(str(error), error=True)
            return
        self.preview_switch.value = False
        trace = Trace(self._chosen, readers, self.grid, self._region)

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
        self.show_estimates(run.estimates if len(run.fits) == 1 else {})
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
        if not self._showing_estimates:
            self.preview.schedule()

    def say(self, message: str, *, error: bool = False) -> None:
        self._is_announced = True
        show_message(self.status, message, error)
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

    def _stop(self) -> None:
        self.cancel()
        self.preview_switch.value = False

    def _let_go_of_removed(self) -> None:
        """Qt keeps even a closed panel alive, and with it all that it refers to."""
        self.shown = {name: x for name, x in self.shown.items() if x in self.viewer.layers}
        if any(layer not in self.viewer.layers for layer in self._sources):
            self._stop()
            self._chosen = {}
