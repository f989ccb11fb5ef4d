"""Exporting what was clicked as a recipe or a script."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from magicgui import widgets
from qtpy.QtWidgets import QFileDialog

from napari_micrograph.core import InputError, Role
from napari_micrograph.core.method import Input
from napari_micrograph.recipes.export import Exported, export
from napari_micrograph.recipes.history import Plan, plan_for
from napari_micrograph.widgets.background import Background
from napari_micrograph.widgets.layout import aligned_form, show_message, wrapped_text
from napari_micrograph.widgets.pickers import LayerPicker
from napari_micrograph.widgets.records import PREVIEW, record_of, unwrapped
from napari_micrograph.widgets.tracing import parts_shown_by

_KINDS = {".toml": "recipe", ".py": "Python script"}
_RESULT = Input("result", Role.IMAGE, True, "The layer to get again.", None)


def export_layer(layer: Any, path: str | Path, *, overwrite: bool = False) -> Exported:
    """Save the steps that led to `layer` as a recipe (``*.toml``) or a script (``*.py``)."""
    return export(plan_for(parts_shown_by(unwrapped(layer))), path, overwrite=overwrite)


def ask_and_export(
    panel: Any, plan: Plan, suffix: str, then: Callable[[Exported], None] = lambda _: None
) -> None:
    """Export on `panel`'s background thread, and have it say how to use the file."""
    dialog = QFileDialog(panel.native, f"Save {_KINDS[suffix]}", "", f"*{suffix}")
    dialog.setAcceptMode(dialog.AcceptMode.AcceptSave)  # asks before it replaces a file
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(f"analysis{suffix}")
    if not dialog.exec():
        return

    def done(exported: Exported) -> None:
        panel.say(_how_to_use(exported))
        then(exported)

    panel.say("Saving…")
    panel.background.start(partial(export, plan, dialog.selectedFiles()[0], overwrite=True), done)


def _how_to_use(exported: Exported) -> str:
    path, source, is_for_one_image = exported
    if path.suffix == ".py":
        return f'Saved. Run it with:\npython "{path}"'
    advice = (
        "\nIt holds what you drew or loaded for this image, so it refuses others. For a folder, "
        "apply a model and export that."
    )
    command = f'micrograph run "{path}" "{source}" --out results'
    return f"Saved. Run it with:\n{command}" + advice * is_for_one_image


class _ResultPicker(LayerPicker):
    def _suitable(self) -> list[Any]:
        return [x for x in reversed(self._viewer.layers) if PREVIEW not in x.metadata]

    def _likeliest(self) -> Any:
        active = self._viewer.layers.selection.active
        return max(self._suitable(), key=lambda x: (bool(record_of(x)), x is active), default=None)


class ExportPanel(widgets.Container):
    def __init__(self, napari_viewer: Any) -> None:
        self.viewer = unwrapped(napari_viewer)
        self.layer = _ResultPicker(self.viewer, _RESULT, is_first=True)
        self.steps, self.status = wrapped_text(""), wrapped_text("")
        self.buttons = {s: widgets.PushButton(text=f"Save as {_KINDS[s]}…") for s in _KINDS}
        summary = wrapped_text("Save the steps that led to a layer, to repeat them exactly.")
        rows = [summary, aligned_form([self.layer]), self.steps, *self.buttons.values()]
        super().__init__(widgets=[*rows, self.status], labels=False)
        self.native.layout().addStretch()
        self.background = Background(partial(self.say, error=True))
        for suffix, button in self.buttons.items():
            button.clicked.connect(partial(self.save, suffix))
        self.layer.changed.connect(self._plan)
        self.viewer.layers.selection.events.active.connect(self.layer.refresh)
        self._plan()

    def save(self, suffix: str) -> None:
        if plan := self._plan():
            ask_and_export(self, plan, suffix)

    def say(self, message: str, *, error: bool = False) -> None:
        show_message(self.status, message, error)

    def _plan(self) -> Plan | None:
        try:
            if self.layer.value is None:
                raise InputError("Run a method first.")
            plan = plan_for(parts_shown_by(self.layer.value))
        except InputError as error:
            self.steps.value = str(error)
            return None
        self.steps.value = "\n".join(f"{n}. {title}" for n, title in enumerate(plan.titles, 1))
        return plan
