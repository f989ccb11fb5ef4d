"""Convolution, with a list of presets and a box in which to type a kernel."""

from typing import Any

from magicgui import widgets
from qtpy.QtCore import QSignalBlocker
from qtpy.QtGui import QFontDatabase

from napari_micrograph.filters.kernels import PRESETS
from napari_micrograph.widgets.panel import MethodPanel

_TYPED = "typed"


class Widget(MethodPanel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        # The generated control still holds the value, but one line is too small to show it.
        self._kernel = self.controls["kernel"]
        self.preset = widgets.ComboBox(choices=[*PRESETS, _TYPED], label="preset")
        self.weights = widgets.TextEdit(
            label="kernel", tooltip="A row of weights on each line. Fractions such as 1/9 work too."
        )
        box = self.weights.native
        box.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        box.setAcceptRichText(False)
        box.setLineWrapMode(box.LineWrapMode.NoWrap)
        box.setFixedHeight(120)
        place = self.form.index(self._kernel)
        self.form.insert(place, self.weights)
        self.form.insert(place, self.preset)
        self._kernel.visible = False
        self.preset.changed.connect(self._take_preset)
        box.textChanged.connect(self._take_weights)  # magicgui does not pass this signal on
        self._kernel.changed.connect(self._show_kernel)
        self._show_kernel()

    def _take_preset(self) -> None:
        if self.preset.value != _TYPED:
            self._kernel.value = self.preset.value

    def _take_weights(self) -> None:
        self._kernel.value = self.weights.value.replace("\n", ";")

    def _show_kernel(self) -> None:
        text = self._kernel.editor.value
        with self.preset.changed.blocked(), QSignalBlocker(self.weights.native):
            self.preset.value = text if text in PRESETS else _TYPED
            if text in PRESETS:
                self.weights.value = _in_columns(PRESETS[text])
            elif text != self.weights.value.replace("\n", ";"):
                self.weights.value = text.replace(";", "\n")


def _in_columns(text: str) -> str:
    rows = [row.split() for row in text.split(";")]
    width = max(len(weight) for row in rows for weight in row)
    return "\n".join(" ".join(weight.rjust(width) for weight in row) for row in rows)
