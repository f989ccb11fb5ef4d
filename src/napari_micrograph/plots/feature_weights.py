"""The weights of the features that particles competed on."""

from matplotlib.figure import Figure

from napari_micrograph.pcc.weights import FeatureWeights
from napari_micrograph.plots.evidence import ACCENT, draw

_MOST_BARS = 8


@draw.register
def _draw_weights(evidence: FeatureWeights, figure: Figure) -> None:
    weights, offered = evidence
    names = sorted(weights, key=weights.__getitem__, reverse=True)[:_MOST_BARS]
    axes = figure.subplots()
    axes.barh(names, [weights[name] for name in names], color=ACCENT)
    axes.invert_yaxis()
    axes.set_xlabel(f"Weight ({len(weights)} of {offered} used)")
