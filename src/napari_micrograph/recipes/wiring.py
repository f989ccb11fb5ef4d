"""Whether each step of a recipe gets inputs that it can use. No file is read."""

from collections.abc import Mapping
from typing import get_type_hints

from napari_micrograph.core import InputError, Method, Role
from napari_micrograph.core.roles import IMAGE_ROLES, role_of

_RASTERS = {*IMAGE_ROLES, Role.MASK, Role.LABELS}
# What can stand in for a role, apart from itself.
_STAND_INS: dict[Role, set[Role]] = {
    **dict.fromkeys(_RASTERS, _RASTERS),
    Role.LABELS: {*_RASTERS, Role.SHAPES, Role.POINTS},  # scribbles may be drawn
    Role.CLUSTERS: {*_RASTERS, Role.POINTS},
    Role.POINTS: {Role.TABLE},  # the centres of measured objects
}


def parts_of(method: Method) -> dict[str, Role | None]:
    """The named parts of a method's result; none if it has a single one."""
    result = method.function.__annotations__["return"]
    hints = get_type_hints(result, include_extras=True) if hasattr(result, "_fields") else {}
    return {name: role for name, hint in hints.items() if (role := role_of(hint))}


def check_part(step: str, method: Method, part: str) -> Role | None:
    """The role of a part of a step's result, or of the main one."""
    parts = parts_of(method)
    if part and part not in parts:
        raise InputError(f"{step!r} has no part {part!r}. It has: {', '.join(parts) or 'none'}.")
    return parts[part] if part else method.main_role


def check_wiring(method: Method, inputs: list[str], known: Mapping[str, Method | None]) -> None:
    """`known` holds the method of each earlier step, and ``None`` for the input and the files."""
    method.check_input_count(len(inputs))
    for argument, name in zip(method.inputs, inputs, strict=False):
        step, _, part = name.partition(".")
        if not name and not argument.required:
            continue
        if step not in known or (part and known[step] is None):
            raise InputError(f"the input {name!r} is none of: {', '.join(known)}.")
        maker = known[step]
        role = maker and check_part(step, maker, part)
        if role and role not in {argument.role, *_STAND_INS.get(argument.role, ())}:
            raise InputError(
                f"{method.name} needs {argument.role.value} as its {argument.name!r}, "
                f"but {name!r} gives {role.value}."
            )
