"""Plots of what an estimate rests on. Each module of this package registers its own."""

import pkgutil
from functools import cache, singledispatch
from importlib import import_module
from typing import Any

from matplotlib.figure import Figure

from napari_micrograph import plots
from napari_micrograph.core import InputError, Run

__all__ = ["plot_estimate"]

ACCENT = "#e8833a"


@singledispatch
def draw(evidence: Any, figure: Figure) -> None:
    """Draw a `Fit`'s evidence on an empty figure."""
    raise TypeError(f"No plot is registered for {type(evidence).__name__}.")


def plot_estimate(run: Run) -> Figure:
    """A figure of what a run's estimates rest on, such as DBSCAN's k-distance graph.

    Examples
    --------
    >>> points = np.random.default_rng(0).normal(size=(200, 2))
    >>> mg.plot_estimate(mg.dbscan.run(points)).axes[0].get_xlabel()
    'Points, sorted (%)'
    """
    if not run.fits or run.fits[0].evidence is None:
        raise InputError("This run has no estimate to plot. Leave a setting at None to get one.")
    figure = Figure(figsize=(5, 3.2), layout="constrained")
    draw_evidence(run.fits[0].evidence, figure)
    return figure


def draw_evidence(evidence: Any, figure: Figure) -> None:
    _register_all()
    draw(evidence, figure)


@cache
def _register_all() -> None:
    for module in pkgutil.iter_modules(plots.__path__, f"{plots.__name__}."):
        import_module(module.name)
