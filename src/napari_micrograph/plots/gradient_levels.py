"""A histogram of the gradient with Canny's two thresholds."""

from matplotlib.figure import Figure

from napari_micrograph.filters.canny_thresholds import GradientLevels
from napari_micrograph.plots.evidence import ACCENT, draw


@draw.register
def _draw_levels(levels: GradientLevels, figure: Figure) -> None:
    values, counts = levels.histogram
    axes = figure.subplots()
    axes.hist(values, 128, weights=counts, log=bool(len(values)))
    for name, level, style in (("low", levels.low, ":"), ("high", levels.high, "--")):
        axes.axvline(level, color=ACCENT, linestyle=style, label=f"{name} = {level:.4g}")
    axes.set(xlabel="Gradient", ylabel="Sampled pixels")
    axes.legend(frameon=False)
