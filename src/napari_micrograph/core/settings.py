"""A method's keyword arguments as a pydantic model."""

import reprlib
from collections.abc import Iterable, Mapping
from inspect import Parameter
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, TypeAlias, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, create_model, field_validator
from pydantic_core import PydanticCustomError

from napari_micrograph.core.errors import InputError

# Marks a setting as a length, so that its widget shows the physical length beside it.
PIXELS = "pixels"

# Checked settings, read as attributes. Their class is generated per method.
Settings: TypeAlias = Any


class Setting(NamedTuple):
    """One keyword argument, taken apart for forms and help."""

    name: str
    type: Any
    default: Any
    help: str
    constraints: tuple[Any, ...]

    @classmethod
    def of(cls, parameter: Parameter, help: str) -> "Setting":
        kind, constraints = parameter.annotation, []
        if get_origin(kind) in (Union, UnionType):
            kind = next(option for option in get_args(kind) if option is not NoneType)
        if get_origin(kind) is Annotated:
            kind, *constraints = get_args(kind)
        return cls(parameter.name, kind, parameter.default, help, tuple(constraints))

    def bound(self, name: str) -> float | None:
        """The value of the ``gt``, ``ge``, ``lt`` or ``le`` constraint."""
        bounds = (getattr(constraint, name, None) for constraint in self.constraints)
        return next((bound for bound in bounds if bound is not None), None)


def settings_model(name: str, parameters: Iterable[Parameter]) -> type[BaseModel]:
    fields: dict[str, Any] = {p.name: (p.annotation, p.default) for p in parameters}
    config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    checks: Any = {"in_range": field_validator("*")(_in_range)}
    return create_model(name, __config__=config, __validators__=checks, **fields)


def _in_range(value: Any) -> Any:
    """Settings meet float32 pixels and 64-bit counters, whatever their own bounds."""
    if isinstance(value, list | tuple):
        for item in value:
            _in_range(item)
    elif isinstance(value, float) and value and not 1e-38 <= abs(value) <= 1e38:
        raise PydanticCustomError("range", "should be 0 or have a size between 1e-38 and 1e38")
    elif isinstance(value, int) and abs(value) >= 2**63:
        raise PydanticCustomError("range", "should have a size under 2**63")
    return value


def validated(model: type[BaseModel], values: Mapping[str, Any], context: str) -> Any:
    """An instance of `model`, or an error that names each key at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = "; ".join(_describe(fault) for fault in error.errors())
        raise InputError(f"{context}: {faults}.") from None


def _describe(fault: Mapping[str, Any]) -> str:
    key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in fault["loc"])
    if fault["type"] == "extra_forbidden":
        return f"{key!r} is not a known setting"
    if fault["type"] == "missing":
        return f"{key!r} is missing"
    return f"{key}={reprlib.repr(fault['input'])} {fault['msg'].removeprefix('Input ')}"
