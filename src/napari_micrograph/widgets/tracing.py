"""Noting where a run's inputs came from, so that its result can be exported as a recipe."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
from napari import layers

from napari_micrograph.chunks import map_tiles
from napari_micrograph.core import InputError, Method, Micrograph, Role
from napari_micrograph.recipes.history import Call, Given, Part
from napari_micrograph.widgets.layers_in import shares_pixels
from napari_micrograph.widgets.records import unedited_record

_ROLES = {
    layers.Image: Role.IMAGE,
    layers.Labels: Role.LABELS,
    layers.Points: Role.POINTS,
    layers.Shapes: Role.SHAPES,
}
# For each layer, the latest call of each method that made only a table of it.
_measurements: WeakKeyDictionary[Any, dict[str, Call]] = WeakKeyDictionary()


class Trace:
    """The inputs of one run. Once its `readers` have been called, it can describe that run."""

    def __init__(
        self, choices: dict[str, Any], readers: list[Callable[[], Any]], grid: Any, region: Any
    ) -> None:
        pairs = zip(choices.items(), readers, strict=True)
        self.readers: list[Any] = [_Reader(name, x, read, grid) for (name, x), read in pairs]
        self._names = {name: x.name for name, x in choices.items() if hasattr(x, "name")}
        self._region = None
        if region is not None:
            self._region = Given("region", Role.SHAPES, pd.DataFrame({"geometry": [region]}), None)

    def call(self, method: Method, settings: dict[str, Any]) -> Call:
        sources = [reader.source for reader in self.readers]
        return Call(method, settings, sources, self._region, self._names)


class _Reader:
    """Reads one input. Unless that is a result of ours, it keeps what it read."""

    def __init__(self, name: str, choice: Any, read: Callable[[], Any], grid: Any) -> None:
        self._read = read
        self.source: Part | Given | None = None
        if isinstance(choice, layers.Layer):
            record = unedited_record(choice) if shares_pixels(choice, grid) else None
            self.source = (record and record.part) or given_layer(name, choice)
            self._own_region = choice.metadata.get("region")
        elif choice is not None:
            self.source = Given(name, Role.MODEL, None, choice)

    def __call__(self) -> Any:
        data = self._read()
        if not isinstance(self.source, Given):
            return data
        kept = data
        if isinstance(data, Micrograph):
            if self.source.role is Role.LABELS and not data.is_lazy:  # the user may paint on
                data = map_tiles(lambda tile, block: block, data)  # a copy, on all cores
            kept = replace(data, region=self._own_region)  # a step's region is noted with the step
        self.source = replace(self.source, data=kept)
        return data


def given_layer(name: str, layer: Any, data: Any = None) -> Given:
    role = next(role for kind, role in _ROLES.items() if isinstance(layer, kind))
    # A duplicate or a conversion keeps the path of the layer that it came from.
    path = Path(layer.source.path).absolute() if layer.source.path else None
    key = (layer.unique_id, id(layer.data) if role is Role.IMAGE else None)
    return Given(name, role, data, key, path, is_sample=bool(layer.source.sample))


def note_measurement(sources: list[Any], call: Call) -> None:
    for layer in sources:
        _measurements.setdefault(layer, {})[call.method.name] = call


def parts_shown_by(layer: Any) -> list[Part]:
    """What `layer` shows, and the tables that were measured from it as it is now."""
    record = unedited_record(layer)
    own = record and (record.part or record.drawn_from)
    parts = [own] if own else []
    for call in _measurements.get(layer, {}).values():
        of_results = [item for item in call.inputs if isinstance(item, Part)]
        is_users = any(isinstance(x, Given) and layer.unique_id in x.key for x in _layers_of(call))
        if own in of_results or (is_users and not own):
            parts.append(call.main())
    if not parts:
        raise InputError(
            f"{layer.name!r} is not the result of a method, or has been edited since. "
            "Choose a result, or run a method on this layer first."
        )
    return parts


def _layers_of(call: Call) -> list[Any]:
    return [x for x in call.inputs if isinstance(x, Given) and x.role is not Role.MODEL]
