"""Choosing a model: one that was just made in this viewer, or a saved one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from magicgui import widgets
from psygnal.containers import EventedDict
from qtpy.QtWidgets import QFileDialog

from napari_micrograph.core import InputError, Model
from napari_micrograph.core.method import Input
from napari_micrograph.files.models import open_model

_made: WeakKeyDictionary[Any, EventedDict] = WeakKeyDictionary()


def models_made_in(viewer: Any) -> EventedDict:
    """The latest model of each kind."""
    return _made.setdefault(viewer, EventedDict())


def model_reader(choice: Model | Path) -> Callable[[], Model]:
    return partial(open_model, choice) if isinstance(choice, Path) else lambda: choice


class ModelPicker(widgets.Container):
    """Its value is a model, the path of one, or ``None``."""

    def __init__(self, viewer: Any, argument: Input) -> None:
        self._argument, self._made = argument, models_made_in(viewer)
        self._others: list[Model | Path] = []
        self._box = widgets.ComboBox(choices=self._choices, tooltip=argument.help)
        self._box.native.setSizeAdjustPolicy(
            self._box.native.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        browse = widgets.PushButton(text="Open…", tooltip="Choose a saved model.")
        super().__init__(
            widgets=[self._box, browse], layout="horizontal", labels=False, label=argument.name
        )
        self.margins = (0, 0, 0, 0)
        self.native.layout().setStretch(0, 1)
        browse.clicked.connect(self._browse)
        self._made.events.added.connect(self._offer_latest)
        self._made.events.changed.connect(self._offer_latest)
        self._offer_latest()

    @property
    def value(self) -> Model | Path | None:
        choice = self._box.value
        return self._made[choice] if isinstance(choice, str) else choice

    @value.setter
    def value(self, value: Model | Path | str | None) -> None:
        value = Path(value) if isinstance(value, str) else value
        kind = next((kind for kind, model in self._made.items() if model is value), None)
        if value is not None and kind is None and value not in self._others:
            self._others.append(value)
            self._box.reset_choices()
        self._box.value = kind or value

    def choose(self, model: Model | Path) -> None:
        self.value = model

    def chosen(self) -> Model | Path | None:
        if self.value is None and self._argument.required:
            raise InputError("Open a saved model, or train one first.")
        return self.value

    def _own_kinds(self) -> list[str]:
        return [
            k for k, model in self._made.items() if isinstance(model, self._argument.annotation)
        ]

    def _choices(self, *_: object) -> list[tuple[str, Any]]:
        return [
            ("none", None),
            *(("the one last made here", kind) for kind in self._own_kinds()),
            *((getattr(x, "name", f"model {n}"), x) for n, x in enumerate(self._others, 1)),
        ]

    def _offer_latest(self) -> None:
        self._box.reset_choices()
        if self._argument.required and self.value is None and self._own_kinds():
            self._box.value = self._own_kinds()[0]

    def _browse(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self.native, "Open a model", "", "*.npz")
        if path:
            self.value = path
