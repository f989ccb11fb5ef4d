"""What a competition returns."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.chunks import map_tiles
from napari_micrograph.core import Fit, Micrograph, WholeImage, WholeLabels
from napari_micrograph.pcc.model import CompetitionModel


class Segmentation(NamedTuple):
    """The labels, and what else a competition tells."""

    labels: WholeLabels
    confidence: WholeImage
    model: CompetitionModel | None = None
    replay: WholeLabels | None = None
    fit: Fit | None = None  # the settings that were used

    @classmethod
    def empty(cls, scribbles: Micrograph) -> "Segmentation":
        """For an image without a pixel that has a value."""
        labels = map_tiles(lambda _, block: np.zeros_like(block), scribbles)
        return cls(labels, map_tiles(lambda _, block: block.astype(np.float32), labels))


def owners(territories: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The class that holds each pixel, or 0, from a map per team."""
    return np.where(territories.sum(axis=0) > 0.5, classes[territories.argmax(axis=0)], 0)


def as_replay(frames: list[np.ndarray], labels: Micrograph) -> Micrograph:
    """The frames along time, ending on the result."""
    last = np.asarray(labels)
    return labels.with_data(np.stack([*frames, last]).astype(last.dtype) * (last != 0), "TYX")
