"""File → Open Sample. ``open_NAME`` gives the layers of the public sample function ``NAME``."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import napari_micrograph
from napari_micrograph.core import Micrograph, Role
from napari_micrograph.core.method import Output
from napari_micrograph.core.roles import is_table
from napari_micrograph.widgets.layers_out import draw
from napari_micrograph.widgets.placement import placement_for


def sample_functions() -> dict[str, Callable[[], Any]]:
    """Each returns a named tuple: the image, then labels such as the ground truth, or polygons."""
    public = {name: getattr(napari_micrograph, name) for name in sorted(napari_micrograph.__all__)}
    return {name: item for name, item in public.items() if ".samples." in item.__module__}


def sample_title(function: Callable[[], Any]) -> str:
    return (function.__doc__ or "").splitlines()[0].rstrip(".")


def __getattr__(name: str) -> Callable[[], list[tuple]]:
    if not name.startswith("open_"):
        raise AttributeError(name)
    return partial(_layers, name.removeprefix("open_"))


def _layers(name: str) -> list[tuple]:
    sample = getattr(napari_micrograph, name)()
    placement = placement_for(sample[0])
    credit = {"about": inspect.getdoc(getattr(napari_micrograph, name))}
    layers = [(sample[0].data, {"name": name, "metadata": credit, **placement}, "image")]
    for part, value in list(sample._asdict().items())[1:]:
        options = {"name": f"{name} {part}", "visible": part != "truth", **placement}
        if isinstance(value, Micrograph):
            layers.append((value.data, options, "labels"))
        elif is_table(value, "geometry"):
            drawing = draw(Output(part, Role.SHAPES, value))
            layers.append((drawing.data, drawing.options | options, "shapes"))
    return layers
