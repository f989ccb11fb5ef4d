"""An intensity histogram with its thresholds and what they rest on."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from napari_micrograph.plots.evidence import ACCENT, draw
from napari_micrograph.thresholds.histogram import Histogram
from napari_micrograph.thresholds.otsu import between_class_variance
from napari_micrograph.thresholds.threshold import SplitHistogram

LEVEL_LINE = "level"  # the gid of each threshold's line
_BARS = 128


@draw.register
def _draw_split(split: SplitHistogram, figure: Figure) -> None:
    values, counts = split.histogram
    axes = figure.subplots()
    axes.set(xlabel="Value", ylabel="Pixels")
    if len(values):
        edges = _bar_edges(values)
        axes.hist(values, edges.tolist(), weights=counts, log=True, histtype="stepfilled")
        axes.set_ylim(0.5, None)
    if split.mixture:
        along = np.linspace(edges[0], edges[-1], 400)
        heights = np.exp(split.mixture.log_densities(along)) * counts.sum() * np.diff(edges)[0]
        axes.plot(along, heights, color="#5cb85c", linewidth=1, scaley=False)[0].set_label("fit")
    levels = np.atleast_1d(split.level)
    lines = [axes.axvline(x, color=ACCENT, linestyle="--", gid=LEVEL_LINE) for x in levels]
    shown = ", ".join(f"{level:.4g}" for level in levels)
    lines[0].set_label(f"level = {shown}" if len(levels) < 3 else "levels")
    if split.method and len(values) > 2:
        _draw_shares(axes.twinx(), split.histogram, split.method == "otsu" and len(levels) == 1)
    figure.legend(
        loc="outside upper center", ncols=3, frameon=False, handlelength=1, columnspacing=0.8
    )


def _bar_edges(values: np.ndarray) -> np.ndarray:
    """Each bar spans a whole number of the data's steps, or the bars would form a comb."""
    step = np.diff(values).min() if len(values) > 1 else 1.0
    width = step * np.ceil((np.ptp(values) / step + 1) / _BARS)
    return values[0] - step / 2 + width * np.arange((np.ptp(values) + step / 2) // width + 2)


def _draw_shares(axes: Axes, histogram: Histogram, with_criterion: bool) -> None:
    values, counts = histogram
    axes.plot(values, np.cumsum(counts) / counts.sum(), color="0.6", lw=1, label="cumulative")
    if with_criterion:
        criterion = between_class_variance(histogram)
        axes.plot(values[:-1], criterion / criterion.max(), "#5cb85c", lw=1, label="criterion")
    axes.set(ylim=(0, 1.03), yticks=[0, 1])
