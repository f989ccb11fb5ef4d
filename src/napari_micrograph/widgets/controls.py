"""A form's control for each kind of setting."""

import ast
from typing import Any, Literal, get_args, get_origin

import numpy as np
from magicgui import widgets
from qtpy.QtCore import QLocale
from qtpy.QtWidgets import QDoubleSpinBox

from napari_micrograph.core import PIXELS, InputError
from napari_micrograph.core.settings import Setting

_DECIMALS, _LARGEST = 9, 1e9


class SettingControl(widgets.Container):
    """The value, an "auto" switch if it can be estimated, and a length's physical size."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.editor = _editor(setting)
        self.auto = widgets.CheckBox(value=setting.default is None, text="auto")
        self._length = widgets.Label()
        self._step: tuple[float, str] | None = None
        parts = [self.editor]
        parts += [self._length] * (PIXELS in setting.constraints) + [self.auto] * self.auto.value
        label = setting.name.replace("_", " ")
        super().__init__(widgets=parts, layout="horizontal", labels=False, label=label)
        self.margins = (0, 0, 0, 0)
        self.native.layout().setStretch(0, 1)
        self.tooltip = self.editor.tooltip = (
            f"<p>{setting.help.replace('`', '').replace('<', '&lt;')}</p>"
        )
        self._known = setting.default is not None
        self.editor.changed.connect(self._refresh)
        self.auto.changed.connect(self._refresh)
        self._refresh()

    @property
    def value(self) -> Any:
        if self.auto.value:
            return None
        if not self._is_typed():
            return self.editor.value
        return _parsed(self.editor.value, self.setting.name)

    @value.setter
    def value(self, value: Any) -> None:
        self.auto.value = value is None
        self.show_estimate(value)

    @property
    def is_default(self) -> bool:
        default = self.setting.default
        if default is None:
            return self.auto.value
        return self.editor.value == (str(default) if self._is_typed() else default)

    def show_estimate(self, value: Any) -> None:
        """Put `value` in the editor, from where the user can take it over."""
        if value is not None and (self._is_typed() or np.isscalar(value)):
            self._known = True
            self.editor.value = str(value) if self._is_typed() else value
        self._refresh()

    def set_pixel_width(self, width: float | None, unit: str) -> None:
        self._step = (width, unit.replace("um", "µm")) if width else None
        self._refresh()

    def _is_typed(self) -> bool:
        return isinstance(self.editor, widgets.LineEdit) and self.setting.type is not str

    def _refresh(self) -> None:
        self.editor.enabled = not self.auto.value
        unknown = self.auto.value and not self._known  # the editor's number means nothing yet
        self.editor.native.setStyleSheet("* { color: transparent }" * unknown)
        self._length.value = "px"
        if self._step and not unknown and isinstance(self.editor.value, int | float):
            self._length.value = f"px = {self.editor.value * self._step[0]:.4g} {self._step[1]}"


def _editor(setting: Setting) -> Any:
    start = {} if setting.default is None else {"value": setting.default}
    if get_origin(setting.type) is Literal:
        return widgets.ComboBox(choices=get_args(setting.type), **start)
    if setting.type is bool:
        return widgets.CheckBox(text="", **start)
    if setting.type in (int, float):
        return _number_editor(setting)
    return widgets.LineEdit(value=str(start.get("value", "")))


def _number_editor(setting: Setting) -> Any:
    whole = setting.type is int
    least_step = 1 if whole else 10.0**-_DECIMALS
    low, high = -_LARGEST, _LARGEST
    for name, inward in (("ge", 0), ("gt", least_step), ("le", 0), ("lt", -least_step)):
        if (bound := setting.bound(name)) is not None:
            low, high = (bound + inward, high) if name[0] == "g" else (low, bound + inward)
    value = min(max(1, low), high) if setting.default is None else setting.default
    if whole:
        return widgets.SpinBox(value=value, min=int(low), max=int(high))
    return FloatEditor(value, low, high)


class _FloatBox(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        return np.format_float_positional(value, 6, fractional=False, trim="-")


class FloatEditor(widgets.Container):
    """Shows six significant digits. magicgui's box has fixed decimals, which turn 0.001 into 0."""

    def __init__(self, value: float, min: float, max: float) -> None:
        super().__init__()
        self.margins = (0, 0, 0, 0)
        self._box = _FloatBox(decimals=_DECIMALS, minimum=min, maximum=max, minimumWidth=100)
        self._box.setLocale(QLocale.c())
        self._box.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self._box.setValue(value)
        self._box.valueChanged.connect(self.changed.emit)
        self.native.layout().addWidget(self._box)

    @property
    def value(self) -> float:
        return self._box.value()

    @value.setter
    def value(self, value: float) -> None:
        self._box.setValue(value)


def _parsed(text: str, name: str) -> Any:
    """Numbers and lists as in Python; a single word as it is."""
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError):
        if text.strip():
            return text.strip()
        raise InputError(f"Give a value for {name}.") from None
