"""napari widgets. ``widgets.NAME_widget`` is the class for the method ``NAME``."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec


def __getattr__(name: str) -> type:
    if not name.endswith("_widget"):
        raise AttributeError(name)
    return widget_class(name.removesuffix("_widget"))


@cache
def widget_class(method_name: str) -> type:
    """The generated form, or its subclass ``Widget`` in ``custom/METHOD.py`` if there is one."""
    from napari_micrograph.catalog import find_method

    custom = f"{__name__}.custom.{method_name}"
    base = (
        import_module(custom).Widget
        if find_spec(custom)
        else import_module(f"{__name__}.panel").MethodPanel
    )
    return type(f"{method_name}_widget", (base,), {"method": find_method(method_name)})
