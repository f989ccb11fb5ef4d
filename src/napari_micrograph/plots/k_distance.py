"""The k-distance graph."""

import numpy as np
from matplotlib.figure import Figure

from napari_micrograph.plots.evidence import ACCENT, draw
from napari_micrograph.points.k_distance import KDistances


@draw.register
def _draw_k_distances(curve: KDistances, figure: Figure) -> None:
    axes = figure.subplots()
    axes.plot(np.linspace(0, 100, len(curve.distances)), curve.distances)
    axes.axhline(curve.eps, color=ACCENT, linestyle="--", label=f"eps = {curve.eps:.3g}")
    axes.set(xlabel="Points, sorted (%)", ylabel=f"Distance to\n{curve.min_points} points (px)")
    axes.set_ylim(0, min(4 * curve.eps, 1.1 * curve.distances.max(initial=curve.eps)))
    axes.legend(frameon=False, loc="upper left")
