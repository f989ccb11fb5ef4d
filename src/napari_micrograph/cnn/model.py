"""A trained network, with all that is needed to use it again."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from napari_micrograph.cnn.layouts import REACH, Layer, layers, weight_count
from napari_micrograph.core import Model

__all__ = ["PixelClassifier"]

_MOST_DEVIATIONS = 30  # a hot pixel must not swamp its surroundings


class Check(NamedTuple):
    """How training stood after some steps."""

    step: int
    loss: float
    score: float  # mean IoU on the regions kept out of training; NaN if there are none


@dataclass(frozen=True, eq=False)
class PixelClassifier(Model):
    """A CNN from `train_pixel_classifier`.

    Attributes
    ----------
    network
        ``"unet"`` or ``"published"``.
    classes, class_names
        The label and the name of each class, in the order of the probability maps.
    outside
        What the area outside the labels was taken for.
    least_area
        Objects with fewer pixels than this in a 9 × 9 square are specks, and become background.
    centre, spread
        Per channel, what is subtracted from an image and what it is then divided by.
    levels
        Quantiles of the training images, by which another bit depth is recognised.
    pixel_size, unit
        The width of the pixels that the network works on, or None if it is unknown.
    history
        A row per check during training: the step, the loss and the validation score.
    kept
        The row of `history` at which these weights were taken.
    weights
        Each layer's matrix and biases in turn.
    """

    network: str
    classes: np.ndarray
    class_names: list[str]
    outside: str
    least_area: float
    centre: np.ndarray
    spread: np.ndarray
    levels: np.ndarray
    pixel_size: float | None
    unit: str
    history: np.ndarray
    kept: int
    weights: np.ndarray

    def __post_init__(self) -> None:
        if self.network not in REACH:
            raise ValueError(f"the network {self.network!r} is unknown")
        if len(self.class_names) != len(self.classes) or self.centre.shape != self.spread.shape:
            raise ValueError("its classes or channels do not add up")
        if self.weights.shape != (weight_count(self.layout),):
            raise ValueError("its weights do not fit its network")
        if not all(np.isfinite(part).all() for part in (self.weights, self.centre, self.spread)):
            raise ValueError("some of its numbers are not finite")

    @property
    def channels(self) -> int:
        return len(self.centre)

    @property
    def layout(self) -> dict[str, Layer]:
        return layers(self.network, self.channels, len(self.classes))

    @property
    def score(self) -> float:
        """The mean IoU on the regions kept out of training; NaN if the labels were too few."""
        return float(self.history[self.kept, 2])

    def normalised(self, pixels: np.ndarray, gain: float = 1.0) -> np.ndarray:
        """Pixels, with channels last, as the network takes them. Any that is not finite is NaN."""
        exact = np.result_type(pixels, np.float32)
        with np.errstate(invalid="ignore", over="ignore"):
            scores = (pixels - (self.centre / gain).astype(exact)) / (self.spread / gain).astype(
                exact
            )
        scores = scores.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS).astype(np.float32, copy=False)
        if pixels.dtype.kind == "f":
            scores[~np.isfinite(pixels).all(axis=-1)] = np.nan
        return scores

    def __repr__(self) -> str:
        return f"<PixelClassifier of {', '.join(self.class_names)}>"
