"""The lower part of a panel: the plot, the table, and buttons that save what is not a layer."""

from collections.abc import Callable
from typing import Any

from qtpy.QtWidgets import QFileDialog, QPushButton, QVBoxLayout, QWidget

from napari_micrograph.core import Role
from napari_micrograph.core.errors import plain_message
from napari_micrograph.core.method import Output
from napari_micrograph.files.kinds import kind_for
from napari_micrograph.widgets.models import models_made_in
from napari_micrograph.widgets.table import LinkedTable


class Results(QWidget):
    def __init__(self, viewer: Any, say: Callable[[str], None]) -> None:
        super().__init__()
        self._viewer, self._say = viewer, say
        self.plot: Any = None
        self.table = LinkedTable(viewer)
        self.outputs: dict[str, Any] = {}
        self._buttons = {"table": QPushButton("Save table…"), "model": QPushButton("Save model…")}
        self._buttons["table"].clicked.connect(lambda: self._save(Role.TABLE))
        self._buttons["model"].clicked.connect(lambda: self._save(Role.MODEL))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in (self.table, *self._buttons.values()):
            layout.addWidget(part, 100 * (part is self.table))
            part.hide()
        layout.addStretch(1)

    def show_evidence(self, evidence: Any) -> None:
        if self.plot is None:
            from napari_micrograph.widgets.plot import EvidencePlot  # matplotlib is slow to load

            self.plot = EvidencePlot(self._viewer)
            self.layout().insertWidget(0, self.plot)
            self.plot.show()
        self.plot.show_evidence(evidence)

    def show_output(self, output: Output, layer: Any) -> None:
        """Offer a table, linked to `layer`, or a model."""
        kind = "model" if output.role is Role.MODEL else "table"
        self.outputs[kind] = output.value
        self._buttons[kind].show()
        if kind == "model":
            models_made_in(self._viewer)[type(output.value).__name__] = output.value
        if kind == "table":
            self.table.show_table(output.value, layer)
            self.table.show()

    def _save(self, role: Role) -> None:
        kind, (suffix, _, save) = role.value, kind_for(role)
        # The dialog asks before it returns the name of an existing file.
        path, _ = QFileDialog.getSaveFileName(self, f"Save {kind}", kind + suffix, f"*{suffix}")
        if path:
            try:
                save(self.outputs[kind], path, overwrite=True)
                self._say(f"Saved {path}.")
            except OSError as error:
                self._say(plain_message(error))
