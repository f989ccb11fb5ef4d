"""A matplotlib canvas in napari's colours."""

from typing import Any

import matplotlib
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from napari.utils.theme import get_theme
from qtpy.QtCore import Signal

from napari_micrograph.plots.evidence import draw_evidence


class EvidencePlot(FigureCanvasQTAgg):
    """Plots only once it is in view, so that a result's layer does not wait for it."""

    plotted = Signal()

    def __init__(self, viewer: Any) -> None:
        super().__init__(Figure(figsize=(3, 1.7), layout="constrained"))
        self._viewer = viewer
        self.setMinimumHeight(170)
        self._evidence: Any = None
        self._is_stale = False
        viewer.events.theme.connect(self._refresh)

    def show_evidence(self, evidence: Any) -> None:
        self._evidence = evidence
        self._refresh()

    def _refresh(self) -> None:
        self._is_stale = True
        if self.isVisible():
            self.draw_idle()

    def draw(self) -> None:
        with matplotlib.rc_context(self._style()):
            if self._is_stale:
                self._is_stale = False
                self.figure.clear()
                self.figure.set_facecolor(matplotlib.rcParams["axes.facecolor"])
                draw_evidence(self._evidence, self.figure)
                self.plotted.emit()
            super().draw()

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self.draw_idle()

    def _style(self) -> Any:
        theme = get_theme(self._viewer.theme)
        ink, paper = theme.text.as_hex(), theme.background.as_hex()
        inked = ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color")
        return dict.fromkeys(inked, ink) | {"axes.facecolor": paper, "font.size": 8}
