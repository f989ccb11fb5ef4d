"""An intensity histogram with its threshold."""

from matplotlib.figure import Figure

from napari_micrograph.plots.evidence import ACCENT, draw
from napari_micrograph.thresholds.threshold import SplitHistogram


@draw.register
def _draw_split(split: SplitHistogram, figure: Figure) -> None:
    values, counts = split.histogram
    axes = figure.subplots()
    axes.hist(values, min(max(len(values), 1), 128), weights=counts, log=bool(len(values)))
    axes.axvline(split.level, color=ACCENT, linestyle="--", label=f"level = {split.level:.4g}")
    axes.set(xlabel="Value", ylabel="Pixels")
    axes.legend(frameon=False)
