"""The distribution of object sizes."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def size_histogram(diameters: np.ndarray, unit: str) -> Figure:
    figure = Figure(figsize=(4.8, 3), layout="constrained")
    axes = figure.subplots()
    axes.hist(diameters, int(np.clip(np.sqrt(len(diameters)) * 1.5, 5, 50)), color="#3b7dd8")
    axes.set(xlabel=f"Equivalent diameter ({unit})", ylabel="Objects")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    return figure
