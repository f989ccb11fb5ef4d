"""The distribution of sizes, given as how often each value occurs."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

_LONG_TAIL = 6  # times the median, beyond which a linear axis squeezes most sizes into a few bars
_BLUE, _INK = "#3b7dd8", "#1d2430"


def quantiles(counts: pd.Series, shares: list[float]) -> np.ndarray:
    """As `np.quantile` of the values that are the sorted index of `counts`."""
    ranks, ends = np.multiply(shares, counts.sum() - 1), counts.cumsum().to_numpy()
    below, above = (
        counts.index.to_numpy()[np.searchsorted(ends, rounded(ranks), "right")]
        for rounded in (np.floor, np.ceil)
    )
    return below + (above - below) * (ranks % 1)


def bin_edges(counts: pd.Series, most: int = 40) -> np.ndarray:
    bins = int(np.clip(np.sqrt(counts.sum()) * 1.5, 5, most))
    if is_long_tailed(counts):
        return np.geomspace(counts.index[0], counts.index[-1], bins + 1)
    return np.histogram_bin_edges(counts.index, bins)


def size_histogram(counts: pd.Series, title: str, counted: str) -> Figure:
    figure = Figure(figsize=(5.2, 3.1), layout="constrained")
    axes = figure.subplots()
    axes.hist(counts.index, bin_edges(counts).tolist(), weights=counts, color=_BLUE, rwidth=0.92)
    axes.axvline(quantiles(counts, [0.5])[0], color=_INK, ls="--", lw=1, label="median")
    axes.set(xlabel=title[0].upper() + title[1:], ylabel=counted)
    if is_long_tailed(counts):
        axes.set_xscale("log")
        is_huge = counts.index[-1] > 1000 * counts.index[0]
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if is_huge else (1, 2, 5)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure


def is_long_tailed(counts: pd.Series) -> bool:
    return bool(counts.index[0] > 0 and counts.index[-1] > _LONG_TAIL * quantiles(counts, [0.5])[0])
