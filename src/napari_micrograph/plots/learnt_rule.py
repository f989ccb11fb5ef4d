"""The commonest patterns of a learnt rule, as small pictures."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from napari_micrograph.automata.learnt_rule import LearntRule
from napari_micrograph.plots.evidence import draw

_SHOWN = 8
_SHADES = ListedColormap(["black", "grey", "white"])
_KEYS = {
    "binary": "White: above the level",
    "contrast": "Centre: white if above the level\nAround it: darker, similar or brighter",
}


@draw.register
def _draw_rule(rule: LearntRule, figure: Figure) -> None:
    for axes, marked in zip(figure.subplots(2), (True, False), strict=True):
        for place, digits in enumerate(rule.commonest(marked=marked)[:_SHOWN]):
            shades = digits * (2 if rule.pattern == "binary" else 1)
            shades[1, 1] = 2 * digits[1, 1]
            x, y = 4 * place + np.arange(4), np.arange(4)
            axes.pcolormesh(
                x, y, shades, cmap=_SHADES, vmin=0, vmax=2, ec="steelblue", linewidth=0.3
            )
        axes.set(xlim=(-0.2, 4 * _SHOWN - 0.8), ylim=(3.2, -0.2), aspect="equal")
        axes.set_title(
            f"Commonest patterns {'marked' if marked else 'not marked'} in step 1", size="medium"
        )
        axes.set_axis_off()
    figure.supxlabel(_KEYS[rule.pattern], size="medium")
