"""What was run by hand, as a graph that can become a recipe."""

import keyword
import re
import zlib
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from napari_micrograph.catalog import find_method
from napari_micrograph.core import Method, Micrograph, Role
from napari_micrograph.recipes.recipe import FORMAT_VERSION, INPUT, Recipe, Step

_RESERVED = {INPUT, "mg", "here", "image", "points", "np", "replace", *keyword.kwlist}


@dataclass(frozen=True, eq=False)
class Given:
    """Data that no step made, as it was when a step read it: an image, scribbles or a model."""

    name: str
    role: Role
    data: Any
    key: Any  # what it was read from
    path: Path | None = None  # the file that it was opened from
    is_sample: bool = False

    @cached_property
    def identity(self) -> Hashable:
        """Equal where two steps read the same data."""
        if self.role in (Role.SHAPES, Role.POINTS):
            return self.key, self.data.to_csv()
        if self.role is Role.LABELS and not self.data.is_lazy:
            return self.key, zlib.crc32(self.data.data)
        return self.key, getattr(self.data, "shape", None)


class Part(NamedTuple):
    """One output of a call."""

    call: "Call"
    name: str


@dataclass(frozen=True, eq=False)
class Call:
    """One run of a method. It holds no results, only what is needed to get them again."""

    method: Method
    settings: dict[str, Any]
    inputs: Sequence[Part | Given | None]
    region: Given | None = None
    input_names: Mapping[str, str] = field(default_factory=dict)  # as the user knows them

    def main(self) -> Part:
        return Part(self, self.method.main_name)


@dataclass
class Plan:
    """A recipe, with its input and the data of its files, none of which has a path yet."""

    recipe: Recipe
    input: Given
    files: dict[str, Given]

    @property
    def titles(self) -> list[str]:
        return [find_method(step.method).title for step in self.recipe.steps]


def plan_for(wanted: Sequence[Part]) -> Plan:
    """The steps that lead to `wanted`, which they save."""
    calls = list(dict.fromkeys(call for part in wanted for call in _in_order(part.call)))
    givens = [x for call in calls for x in (*call.inputs, call.region) if isinstance(x, Given)]
    # The last reading counts, because the pixel size is often set just before measuring.
    latest = {given.identity: given for given in givens}
    image = max(latest.values(), key=_suits_as_input)
    names: dict[Hashable, str] = {image.identity: INPUT}
    saved = {part.call: part for part in reversed(wanted)}

    def name(key: Hashable, stem: str) -> str:
        stem = re.sub(r"[^a-z0-9]+", "_", stem.lower())
        options = (f"{stem}_{n}" if n > 1 else stem for n in range(1, len(names) + 3))
        free = next(o for o in options if o not in {*_RESERVED, *names.values()})
        return names.setdefault(key, free)

    def reference(item: Part | Given | None) -> str:
        if isinstance(item, Part):
            return names[item.call] + f".{item.name}" * (item != item.call.main())
        return name(item.identity, item.name) if item else ""

    for call in (*saved, *calls):  # what is saved gets the plain names
        name(call, _step_name(saved.get(call, call.main()), call in saved))
    steps = []
    for call in calls:
        inputs = [reference(item) for item in call.inputs]
        while not inputs[-1]:
            inputs.pop()
        part = saved.get(call)
        steps.append(
            Step(
                name=names[call],
                method=call.method.name,
                inputs=inputs,
                settings={k: v for k, v in call.settings.items() if v is not None},
                region=reference(call.region),
                save=False if part is None else part == call.main() or part.name,
            )
        )
    files = {names[key]: given for key, given in latest.items() if given is not image}
    return Plan(Recipe(version=FORMAT_VERSION, steps=steps), image, files)


def _in_order(call: Call) -> Iterator[Call]:
    for item in call.inputs:
        if isinstance(item, Part):
            yield from _in_order(item.call)
    yield call


def _suits_as_input(given: Given) -> tuple[bool, ...]:
    is_picture = given.role is Role.IMAGE
    return is_picture, isinstance(given.data, Micrograph), given.role is not Role.MODEL


def _step_name(part: Part, is_saved: bool) -> str:
    """Saved labels are always ``labels``, as in the built-in recipes."""
    role = part.call.method.parts.get(part.name, part.call.method.main_role)
    return "labels" if is_saved and role is Role.LABELS else part.name
