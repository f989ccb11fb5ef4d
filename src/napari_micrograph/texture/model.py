"""A fit of Cut-Cluster-Classify that can be saved and applied to other fields."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from napari_micrograph.core import InputError, Model
from napari_micrograph.texture.descriptors import DESCRIPTOR_REACH, Cells, Find, cell_side, describe
from napari_micrograph.texture.discriminant import patch_scores, refined_scores, vote_reach
from napari_micrograph.texture.planes import GRID, rescaled
from napari_micrograph.texture.raw_patches import patch_votes
from napari_micrograph.texture.scaling import FILL_REACH, standardised

__all__ = ["TextureModel"]

Form = Literal["descriptors", "published"]


@dataclass(frozen=True, eq=False)
class TextureModel(Model):
    """The classes that `fit_textures` found, for `cut_cluster_classify` to find again.

    It suits images of the same magnification, intensity range and number of colours.
    """

    form: Form
    find: Find
    patch: int
    classes: int
    colours: int
    mean: float
    spread: float
    broad: np.ndarray  # the patches' discriminant; published: the principal axes
    sharp: np.ndarray  # the cells' discriminant; published: example patches, their class last

    @property
    def halo(self) -> int:
        described = DESCRIPTOR_REACH + vote_reach(self.patch)
        return GRID + FILL_REACH + (self.patch if self.form == "published" else described)

    def check_colours(self, colours: int) -> None:
        if colours != self.colours:
            fitted, given = ("grey", "colour") if self.colours == 1 else ("colour", "grey")
            raise InputError(
                f"The model was fitted on a {fitted} image, but this one is {given}. Fit it again."
            )

    def classify(self, image: np.ndarray, cells: Cells | None = None) -> np.ndarray:
        """The labels of one plane. `cells` saves describing it again."""
        pixels, valid = standardised(image, self.mean, self.spread)
        if self.classes < 2:
            return valid.astype(np.uint8)
        if self.form == "published":
            examples, classes = self.sharp[:, :-1], self.sharp[:, -1].astype(int)
            scores = patch_votes(pixels, valid, self.patch, self.broad, examples, classes)
            return (scores.argmax(axis=-1) + 1).astype(np.uint8) * valid
        cells = cells or describe(pixels, valid, self.find, cell_side(self.patch))
        coarse = patch_scores(cells, self.broad, self.patch)
        scores = refined_scores(cells, coarse, self.sharp, self.patch)
        labels, best = np.zeros(valid.shape, np.uint8), np.full(valid.shape, -np.inf, np.float32)
        for label, plane in enumerate(np.moveaxis(scores, -1, 0).copy(), 1):
            score = rescaled(plane, cells.side)[: len(valid), : valid.shape[1]]
            labels[score > best] = label
            np.maximum(best, score, out=best)
        return labels * valid
