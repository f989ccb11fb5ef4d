"""The declaration from which a method's function, widget, recipe step and help all follow."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, update_wrapper
from typing import Any, Literal, NamedTuple, Protocol, get_type_hints

import docstring_parser
from pydantic import BaseModel

from napari_micrograph.core.micrograph import Micrograph
from napari_micrograph.core.roles import Role, role_of
from napari_micrograph.core.settings import Setting, Settings, settings_model, validated

# The task under which napari's Layers menu lists a method.
Menu = Literal[
    "smoothing",
    "edges",
    "automata",
    "thresholds",
    "objects",
    "scribbles",
    "textures",
    "training",
    "measure",
]


class Fit(NamedTuple):
    """Estimates for the settings that were left at ``None``, and what they rest on."""

    values: Mapping[str, Any]
    evidence: Any = None


class Run(NamedTuple):
    """A method's result, the settings as given, and a fit per frame if any was estimated."""

    result: Any
    settings: dict[str, Any]
    fits: Sequence[Fit]

    @property
    def estimates(self) -> dict[str, Any]:
        """Each estimated setting; a list of values if frames were fitted one by one."""
        names = [name for fit in self.fits[:1] for name in fit.values]
        if len(self.fits) == 1:
            return dict(self.fits[0].values)
        return {name: [fit.values[name] for fit in self.fits] for name in names}


class Input(NamedTuple):
    """One positional argument."""

    name: str
    role: Role
    required: bool
    help: str
    annotation: Any


class Output(NamedTuple):
    """One part of a result."""

    name: str
    role: Role
    value: Any


class Strategy(Protocol):
    """Runs a method's function over data of any size. See `napari_micrograph.chunks`."""

    def run(
        self, method: "Method", data: Sequence[Any], settings: Settings
    ) -> tuple[Any, Sequence[Fit]]: ...


class Method:
    """A declared method. Call it for the result, or call `run` to get the estimates too."""

    def __init__(
        self,
        function: Callable[..., Any],
        title: str,
        menu: Menu,
        chunks: Strategy,
        show: Callable[[Any], tuple] | None,
        essential: Sequence[str] | None,
    ) -> None:
        update_wrapper(self, function)
        self.function = function
        self.name = function.__name__
        self.title = title
        self.menu = menu
        self.chunks = chunks
        self.show = show
        self._signature = inspect.signature(function)
        self.essential = [p.name for p in self._keywords()[:3]] if essential is None else essential

    def __call__(self, *data: Any, **settings: Any) -> Any:
        return self.run(*data, **settings).result

    def run(self, *data: Any, **settings: Any) -> Run:
        """Like calling the method, but also returns what was estimated."""
        self.check_input_count(len(data))
        checked = self.check(settings)
        data = (*map(main_result, data), *[None] * (len(self.inputs) - len(data)))
        result, fits = self._run_in_region(data, checked)
        if not any(isinstance(argument, Micrograph) for argument in data):
            result = map_parts(lambda p: p.data if isinstance(p, Micrograph) else p, result)
        return Run(result, dict(checked), fits)

    def _run_in_region(self, data: Sequence[Any], settings: Settings) -> tuple[Any, Sequence[Fit]]:
        limited = [
            item for item in data if isinstance(item, Micrograph) and item.region is not None
        ]
        if not limited:
            return self.chunks.run(self, data, settings)
        from napari_micrograph.core.region import Window  # shapely is slow to import

        window = Window(limited)
        result, fits = self.chunks.run(self, [window.crop(item) for item in data], settings)
        return map_parts(window.restore, result), fits

    def check(self, settings: Mapping[str, Any]) -> Settings:
        """The settings with their defaults filled in, or an error that names the bad one."""
        return validated(self._model, settings, self.name)

    def check_input_count(self, count: int) -> None:
        needed = sum(argument.required for argument in self.inputs)
        if not needed <= count <= len(self.inputs):
            names = ", ".join(argument.name for argument in self.inputs)
            raise TypeError(f"{self.name} takes ({names}) by position and its settings by name.")

    def outputs(self, result: Any) -> list[Output]:
        """The parts of a result, the main one first."""
        if not isinstance(result, tuple):
            return [Output(self.main_name, self.main_role, result)]
        parts = ((name, role, getattr(result, name)) for name, role in _parts(type(result)).items())
        return [Output(name, role, value) for name, role, value in parts if value is not None]

    @cached_property
    def parts(self) -> dict[str, Role]:
        """The named parts of a result; none if it has a single one."""
        return _parts(self._signature.return_annotation)

    @cached_property
    def main_name(self) -> str:
        return next(iter(self.parts), None) or self.doc.many_returns[0].type_name or self.name

    @cached_property
    def main_role(self) -> Role:
        role = self.parts.get(self.main_name) or role_of(self._signature.return_annotation)
        assert role, f"{self.name} must say with a role what it returns"
        return role

    @cached_property
    def references(self) -> str:
        texts = (part.description or "" for part in self.doc.meta if part.args[0] == "references")
        return " ".join(next(texts, "").split())

    @cached_property
    def doc(self) -> docstring_parser.Docstring:
        return docstring_parser.parse(self.__doc__ or "", docstring_parser.Style.NUMPYDOC)

    @cached_property
    def inputs(self) -> list[Input]:
        return [
            Input(p.name, role, p.default is p.empty, self._help(p.name), p.annotation)
            for p in self._signature.parameters.values()
            if (role := role_of(p.annotation))
        ]

    @cached_property
    def settings(self) -> list[Setting]:
        return [Setting.of(p, self._help(p.name)) for p in self._keywords()]

    @cached_property
    def _model(self) -> type[BaseModel]:
        return settings_model(self.name, self._keywords())

    def _keywords(self) -> list[inspect.Parameter]:
        return [p for p in self._signature.parameters.values() if p.kind is p.KEYWORD_ONLY]

    def _help(self, name: str) -> str:
        texts = (p.description or "" for p in self.doc.params if p.arg_name == name)
        return " ".join(next(texts, "").split())

    def __get__(self, *owner: object) -> "Method":
        return self  # makes help() and doctest treat this as a function

    def __reduce__(self) -> str:
        return self.name  # pickled by name, so that a cluster's workers import it

    def __repr__(self) -> str:
        return f"<method {self.name}>"


def method(
    *,
    title: str,
    menu: Menu,
    chunks: Strategy,
    show: Callable[[Any], tuple] | None = None,
    essential: Sequence[str] | None = None,
) -> Callable[[Callable[..., Any]], Method]:
    """Declare a method.

    Parameters
    ----------
    title
        Its name in napari.
    menu
        Its place in napari's Layers menu.
    chunks
        How it runs on large data.
    show
        Turns a result into the named tuple that napari shows, where the two differ.
    essential
        The settings that its form shows before the others are unfolded. By default the first three.
    """
    return lambda function: Method(function, title, menu, chunks, show, essential)


def _parts(result_type: Any) -> dict[str, Role]:
    is_named_tuple = hasattr(result_type, "_fields")
    hints = get_type_hints(result_type, include_extras=True) if is_named_tuple else {}
    return {name: role for name, hint in hints.items() if (role := role_of(hint))}


def main_result(result: Any) -> Any:
    """The first field of a named tuple; anything else as it is."""
    return result[0] if isinstance(result, tuple) and hasattr(result, "_fields") else result


def map_parts(function: Callable[[Any], Any], result: Any) -> Any:
    """Apply `function` to a result, or to each field of a named tuple."""
    if isinstance(result, tuple):
        return type(result)(*map(function, result))
    return function(result)
