"""The loss and the validation score in the course of a CNN's training."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from napari_micrograph.cnn.model import PixelClassifier
from napari_micrograph.plots.evidence import ACCENT, draw

_LOSS_COLOUR = "#5aa0d8"


class Curves(NamedTuple):
    """A training's checks so far."""

    history: np.ndarray
    steps: float
    kept: int | None = None


@draw.register
def _draw_model(evidence: PixelClassifier, figure: Figure) -> None:
    _draw_curves(Curves(evidence.history, evidence.history[-1, 0], evidence.kept), figure)


@draw.register
def _draw_curves(evidence: Curves, figure: Figure) -> None:
    steps, losses, scores = evidence.history.T
    left = figure.subplots()
    left.plot(steps, losses, ".-", color=_LOSS_COLOUR)
    left.set(xlabel="Step", xlim=(0, 1.03 * evidence.steps), ylim=(0, None))
    left.set_ylabel("Loss", color=_LOSS_COLOUR)
    if np.isfinite(scores).any():
        right = left.twinx()
        right.plot(steps, scores, ".-", color=ACCENT)
        right.set_ylim(0, 1.05)
        right.set_ylabel("Validation IoU", color=ACCENT)
        if evidence.kept is not None:
            right.plot(
                steps[evidence.kept], scores[evidence.kept], "o", color=ACCENT, mfc="none", ms=9
            )
