"""Whether each step of a recipe gets inputs that it can use. No file is read."""

from collections.abc import Mapping

from napari_micrograph.core import InputError, Method, Role
from napari_micrograph.core.roles import RASTER_ROLES

# What can stand in for a role, apart from itself.
_STAND_INS: dict[Role, tuple[Role, ...]] = {
    **dict.fromkeys(RASTER_ROLES, RASTER_ROLES),
    Role.LABELS: (*RASTER_ROLES, Role.SHAPES, Role.POINTS),  # scribbles may be drawn
    Role.CLUSTERS: (*RASTER_ROLES, Role.POINTS),
    Role.POINTS: (Role.TABLE,),  # the centres of measured objects
}


def check_part(step: str, method: Method, part: str) -> Role:
    """The role of a part of a step's result, or of the main one."""
    parts = method.parts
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
