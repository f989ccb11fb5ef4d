"""The declared methods, found by name."""

import napari_micrograph
from napari_micrograph.core import InputError, Method

__all__ = ["all_methods"]


def all_methods() -> list[Method]:
    """Every declared method, by name. This imports them all."""
    public = (getattr(napari_micrograph, name) for name in sorted(napari_micrograph.__all__))
    return [item for item in public if isinstance(item, Method)]


def find_method(name: str) -> Method:
    found = getattr(napari_micrograph, name, None)
    if not isinstance(found, Method):
        known = ", ".join(method.name for method in all_methods())
        raise InputError(f"There is no method named {name!r}. The methods are: {known}.")
    return found
