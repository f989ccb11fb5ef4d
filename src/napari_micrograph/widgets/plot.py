"""A matplotlib canvas in napari's colours."""

from typing import Any

import matplotlib
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from napari.utils.theme import get_theme

from napari_micrograph.plots.evidence import draw_evidence


class EvidencePlot(FigureCanvasQTAgg):
    def __init__(self, viewer: Any) -> None:
        super().__init__(Figure(figsize=(3, 1.7), layout="constrained"))
        self._viewer = viewer
        self.setMinimumHeight(170)
        self._evidence: Any = None
        viewer.events.theme.connect(self._follow_theme)

    def _follow_theme(self) -> None:
        if self._evidence is not None:
            self.show_evidence(self._evidence)

    def show_evidence(self, evidence: Any) -> None:
        self._evidence = evidence
        theme = get_theme(self._viewer.theme)
        ink, paper = theme.text.as_hex(), theme.background.as_hex()
        inked = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
        style: Any = dict.fromkeys(inked, ink) | {"axes.facecolor": paper, "font.size": 8}
        with matplotlib.rc_context(style):
            self.figure.clear()
            self.figure.set_facecolor(paper)
            draw_evidence(evidence, self.figure)
            self.draw()
