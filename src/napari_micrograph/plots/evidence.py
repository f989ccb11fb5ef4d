"""Plots of what an estimate rests on. Each module of this package registers its own."""

import pkgutil
from functools import cache, singledispatch
from importlib import import_module
from typing import Any

from matplotlib.figure import Figure

from napari_micrograph import plots

ACCENT = "#e8833a"


@singledispatch
def draw(evidence: Any, figure: Figure) -> None:
    """Draw a `Fit`'s evidence on an empty figure."""
    raise TypeError(f"No plot is registered for {type(evidence).__name__}.")


def draw_evidence(evidence: Any, figure: Figure) -> None:
    _register_all()
    draw(evidence, figure)


@cache
def _register_all() -> None:
    for module in pkgutil.iter_modules(plots.__path__, f"{plots.__name__}."):
        import_module(module.name)
