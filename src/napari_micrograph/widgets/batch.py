"""Running a recipe on a folder."""

from functools import partial
from pathlib import Path
from typing import Any

from magicgui import widgets
from qtpy.QtCore import Qt, QTimer, QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QComboBox, QFileDialog, QPlainTextEdit, QPushButton, QSizePolicy

from napari_micrograph.core import InputError
from napari_micrograph.recipes.batch import Batch, Progress, run_batch
from napari_micrograph.recipes.recipe import builtin_recipes
from napari_micrograph.widgets.background import Background
from napari_micrograph.widgets.layout import aligned_form, show_message, when_closed, wrapped_text

_STEPS = 1000


class RecipeField(widgets.Container):
    """A built-in recipe's name, or a file."""

    def __init__(self) -> None:
        super().__init__(layout="horizontal", label="recipe")
        self.margins = (0, 0, 0, 0)
        self._box, browse = QComboBox(), QPushButton("Choose", toolTip="A recipe file")
        self._box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for name in builtin_recipes():
            self._box.addItem(name, name)
        self.value = "particles"
        self.native.layout().addWidget(self._box, 1)
        self.native.layout().addWidget(browse)
        browse.clicked.connect(self._browse)

    @property
    def value(self) -> str:
        return self._box.currentData()

    @value.setter
    def value(self, recipe: str | Path) -> None:
        if self._box.findData(str(recipe)) < 0:
            self._box.addItem(Path(recipe).name, str(recipe))
            self._box.setItemData(self._box.count() - 1, str(recipe), Qt.ItemDataRole.ToolTipRole)
        self._box.setCurrentIndex(self._box.findData(str(recipe)))

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self.native, "Choose a recipe", "", "*.toml")[0]:
            self.value = path


class BatchPanel(widgets.Container):
    """Set ``recipe.value``, ``folder.value`` and ``out.value`` to fill it in."""

    def __init__(self, napari_viewer: Any) -> None:
        self.recipe = RecipeField()
        self.folder = _folder_field("images", "Each TIFF, OME-Zarr, PNG or JPEG in this folder.")
        self.out = _folder_field("results", "By default RECIPE-results in the images folder.")
        self.pixel_size = widgets.LineEdit(label="µm per pixel")
        self.pixel_size.native.setPlaceholderText("from each file")
        self.out.line_edit.native.setPlaceholderText("a subfolder")
        self.overwrite = widgets.CheckBox(text="Replace earlier results")
        self.form = aligned_form([self.recipe, self.folder, self.out, self.pixel_size])
        self.button = widgets.PushButton(text="Run")
        self.progress = widgets.ProgressBar(max=_STEPS, visible=False)
        self.status = wrapped_text("")
        self.report_button = widgets.PushButton(text="Open the report", visible=False)
        summary = wrapped_text("Analyse every image in a folder, and get one table and a report.")
        parts = [summary, self.form, self.overwrite, self.button, self.progress, self.status]
        super().__init__(widgets=[*parts, self.report_button], labels=False)
        self.failures = QPlainTextEdit(readOnly=True)
        self.native.layout().addWidget(self.failures, 100)
        self.native.layout().addStretch(1)
        self.failures.hide()

        self.batch: Batch | None = None
        self.background = Background(partial(self.say, error=True))
        self._latest: list[Progress] = []  # which the worker fills, and the timer shows
        self._timer = QTimer(self.native, interval=100)
        self._timer.timeout.connect(self._show_progress)
        self.button.clicked.connect(lambda: self.cancel() if self.background.job else self.run())
        self.report_button.clicked.connect(self.open_report)
        when_closed(self, self.cancel)

    def run(self) -> None:
        try:
            task = self._task()
        except InputError as error:
            self.say(str(error), error=True)
            return
        self.batch, self.report_button.visible = None, False
        self._show_failures({})
        self.background.start(task, self._finish)
        self.say("Starting… A method's very first run also compiles it.")
        self._timer.start()

    def cancel(self) -> None:
        if self.background.job:
            self.background.cancel()
            self.say("Cancelled. Finished images are kept, and Run goes on from there.")

    def open_report(self) -> None:
        if self.batch and not QDesktopServices.openUrl(QUrl.fromLocalFile(str(self.batch.report))):
            self.say(f"No browser could be started. The report is {self.batch.report}.")

    def say(self, message: str, *, error: bool = False) -> None:
        show_message(self.status, message.replace("(--overwrite)", "above"), error)
        is_running = bool(self.background.job)
        self.button.text = "Cancel" if is_running else "Run"
        self.progress.visible = is_running
        self.form.enabled = self.overwrite.enabled = not is_running
        if not is_running:
            self._timer.stop()

    def _task(self) -> Any:
        folder, size = self.folder.value, self.pixel_size.value.strip()
        if folder is None or not folder.is_dir():
            raise InputError("Choose the folder that holds the images.")
        try:
            pixel_size = float(size.replace(",", ".")) if size else None
        except ValueError:
            raise InputError(f"Give the pixel size as a number, not {size!r}.") from None
        # The field stays empty, so that the next folder's results do not go to this one's.
        out = self.out.value or folder / f"{Path(self.recipe.value).stem}-results"
        latest = self._latest = []

        def note(progress: Progress) -> None:
            latest[:] = [progress._replace(failures=dict(progress.failures))]

        options = {"pixel_size": pixel_size, "overwrite": self.overwrite.value, "on_progress": note}
        return partial(run_batch, self.recipe.value, folder, out, **options)

    def _show_progress(self) -> None:
        for now in self._latest[:]:
            self.progress.value = _STEPS * now.done // now.total
            self.progress.native.setFormat(f"{now.done:,} of {now.total:,}")
            self.status.value = now.text
            self._show_failures(now.failures)

    def _show_failures(self, failures: dict[str, str]) -> None:
        text = "\n\n".join(f"{name}: {reason}" for name, reason in failures.items())
        if text != self.failures.toPlainText():
            self.failures.setPlainText(text)
        self.failures.setVisible(bool(failures))

    def _finish(self, batch: Batch) -> None:
        self.batch, self.report_button.visible = batch, bool(batch.report)
        self.overwrite.value = False  # the permission was for this run
        self._show_failures(batch.failures)
        place = f" The results are in {batch.report.parent}." if batch.report else ""
        self.say(batch.summary + place, error=not batch.report)


def _folder_field(label: str, tooltip: str) -> Any:
    field = widgets.FileEdit(mode="d", nullable=True, label=label, tooltip=tooltip)
    field.choose_btn.text = "Choose"
    return field
