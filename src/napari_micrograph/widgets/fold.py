"""The settings that a form keeps folded away."""

from collections.abc import Mapping, Sequence
from typing import Any

from magicgui import widgets

from napari_micrograph.widgets.controls import SettingControl
from napari_micrograph.widgets.layout import aligned_form


class Fold(widgets.Container):
    """Rows behind a switch that says how many of them are not at their default."""

    def __init__(self, rows: Sequence[Any]) -> None:
        self._rows = rows
        self.switch = widgets.CheckBox(text="More settings")
        self.form = aligned_form(list(rows)) if rows else widgets.Container()
        super().__init__(widgets=[self.switch, self.form], labels=False)
        self.margins = (0, 0, 0, 0)
        self.form.visible = False
        self.switch.changed.connect(self._refresh)
        self.form.changed.connect(self._refresh)

    def settings_in_use(self) -> list[str]:
        controls = (row for row in self._rows if isinstance(row, SettingControl))
        return [control.setting.name for control in controls if not control.native.isHidden()]

    def _refresh(self) -> None:
        self.form.visible = self.switch.value
        changed = sum(
            not row.is_default if isinstance(row, SettingControl) else row.value is not None
            for row in self._rows
        )
        self.switch.text = "More settings" + f" ({changed} changed)" * bool(changed)


def estimates_in_words(estimates: Mapping[str, Any]) -> str:
    """For those that no control in view shows."""

    def shown(value: Any) -> str:
        if isinstance(value, list | tuple):
            return ", ".join(map(shown, value[:4])) + " …" * (len(value) > 4)
        return f"{value:.4g}" if isinstance(value, float) else str(value)

    short = {n: v for n, v in estimates.items() if not isinstance(v, dict)}  # those are plotted
    parts = [f"{name.replace('_', ' ')} {shown(value)}" for name, value in short.items()]
    return f"Estimated: {'; '.join(parts)}." if parts else ""
