"""How likely a contour is to be one whole object."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.thresholds.blobs.candidates import Candidates
from napari_micrograph.thresholds.blobs.contours import COSINES, RAYS, SINES
from napari_micrograph.thresholds.blobs.traits import Traits, traits_of

# What makes a dim object unmistakable.
_LEAST_CONTRAST = 0.07  # of the typical one
_CLEAR_OF_GRAIN = 3
_LEAST_OPEN = 0.4  # the share of its contour that no brighter neighbour hides
_CLEAR_SHAPE = 2.25  # that part's score, for an object of the typical size


class Search(NamedTuple):
    objects: str
    diameter: float
    contrast: float
    sensitivity: float


def scores(search: Search, found: Candidates, plane: np.ndarray, smooth: np.ndarray) -> np.ndarray:
    """The log odds of an object, but at least even for one that is dim yet unmistakable."""
    traits = found.traits
    odds = (
        shape_score(traits)
        + size_score(traits, search.diameter)
        + contrast_score(traits.contrast, search.contrast)
        + search.sensitivity
    )
    centres = found.seeds + np.rint(found.frames[:, :2]).astype(int)
    least = _least_contrast(search, centres, plane, smooth)
    rows = np.flatnonzero((odds < 0) & (traits.contrast > least))
    needed = _CLEAR_SHAPE + 4 * np.abs(np.log(traits.diameter[rows] / search.diameter))
    odds[rows[_open_score(found.take(rows)) + search.sensitivity > needed]] = 0
    return odds


def stand_out(
    search: Search, seeds: np.ndarray, plane: np.ndarray, smooth: np.ndarray
) -> np.ndarray:
    """Which seeds might lie on a dim object. This spares tracing every peak of the noise."""
    ring = np.rint(0.65 * search.diameter * np.column_stack([SINES, COSINES])[::2]).astype(int)
    rise = smooth[*seeds.T] - np.fmin.reduce(smooth.take(_around(seeds, ring, smooth.shape)), 1)
    high = rise > _LEAST_CONTRAST * search.contrast
    high[high] = rise[high] > _least_contrast(search, seeds[high], plane, smooth)
    return high


# The weights are rounded from one logistic regression on fluorescence, histology and smear images.
def shape_score(traits: Traits) -> np.ndarray:
    """Roughly the log odds of a whole object, leaving its size and contrast aside."""
    return (
        -1.45
        - 0.5 * np.log(1.01 - traits.alignment)
        + 2.0 * traits.weakest.clip(-1)
        - 2.8 * traits.unevenness.clip(0, 2)
        - 2.2 * traits.elongation
        - 7.0 * traits.waist
        - 7.0 * traits.mottle.clip(0, 2)
        + 4.5 * traits.fullness.clip(-1, 1)
        + 5.0 * traits.pedestal.clip(0, 0.6)
    )


def size_score(traits: Traits, diameter: float) -> np.ndarray:
    """Small objects are commoner than large ones, which are mostly clumps."""
    size = np.log(traits.diameter / diameter)
    return size - np.where(size > 0, 3.6, 1.7) * size**2


def contrast_score(contrasts: np.ndarray, typical: float) -> np.ndarray:
    """Below half the typical contrast, the odds fall fast."""
    strength = np.log(contrasts / typical)
    return 0.6 * strength + 2.5 * np.minimum(strength + np.log(2), 0)


def _open_score(found: Candidates) -> np.ndarray:
    """The `shape_score` of the part of each contour that no brighter neighbour hides."""
    readings = found.readings.copy()
    length, *_, outside, _, inside, _, turn = readings.transpose(1, 0, 2)
    hidden = outside > inside
    length[hidden] = turn[hidden] = 0
    is_open = np.count_nonzero(length, axis=1) >= _LEAST_OPEN * RAYS
    scores = np.full(len(readings), -np.inf)
    traits = traits_of(found.frames[is_open], found.contours[is_open], readings[is_open])
    scores[is_open] = np.where(traits.contrast > 0, shape_score(traits), -np.inf)
    return scores


def _least_contrast(
    search: Search, centres: np.ndarray, plane: np.ndarray, smooth: np.ndarray
) -> np.ndarray:
    """For a dim object at each centre. Grain is how far the pixels there lie from their blur."""
    around = _around(centres, np.argwhere(np.ones((5, 5))) - 2, plane.shape)
    grain = np.abs(plane.take(around) - smooth.take(around)).mean(axis=1)
    return np.fmax(_LEAST_CONTRAST * search.contrast, _CLEAR_OF_GRAIN * grain)


def _around(centres: np.ndarray, offsets: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A row of flat indices per centre."""
    y, x = (np.add.outer(centres[:, axis], offsets[:, axis]) for axis in (0, 1))
    return np.ravel_multi_index((y, x), shape, mode="clip")
