"""How much position should count.

One object against its background is best told by where the strokes lie and which edges part them.
Phases that are scattered all over a micrograph can be told only by their look.
"""

from collections.abc import Callable
from math import prod, sqrt

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from napari_micrograph.pcc.blur import Blur
from napari_micrograph.pcc.colours import is_valid
from napari_micrograph.pcc.overview import Overview
from napari_micrograph.pcc.refine import squared_steps
from napari_micrograph.pcc.strokes import Strokes

# Lengths here are shares of the image's side, so that they hold at any resolution.
_HIDDEN = 0.08  # around a seed whose class is being guessed from the others
_LEAST_SPAN = 0.2  # strokes that cover less of the image say nothing about the rest
_MOST_TRIED = 500
# Over these ranges of the two shares, position counts from not at all to fully.
_APART, _JOINED = (0.4, 0.6), (0.25, 0.5)
_OUTLINE = (0.05, 0.1)  # pixels of outline per pixel, from where it counts fully to not at all
_ALIKE = (0.65, 0.85)  # the same for the score of look-alikes
_CLEAR_CONTRAST = 3  # in spreads of the colours
_LEAST_SIZE = 0.1  # of a look-alike, as a share of a painted object


def position_weight(seeds: Strokes, shape: tuple[int, ...], view: Callable[[], Overview]) -> float:
    """0 to 1. High if the classes' strokes keep apart, and what looks like a class hangs together.

    `view` is not called if the strokes alone rule position out, because it reads the whole image.
    """
    places = seeds.places / sqrt(prod(shape))
    if np.linalg.norm(np.ptp(places, axis=0)) < _LEAST_SPAN:
        return 0.0
    weight = np.interp(_share_told_by_place(places, seeds.teams), _APART, (0, 1))
    if weight:
        weight *= _togetherness(view())
    return round(float(weight), 2)


def _share_told_by_place(places: np.ndarray, teams: np.ndarray) -> float:
    """Of the seeds, the share whose nearest seed beyond their surroundings has their class."""
    tried = slice(None, None, len(places) // _MOST_TRIED + 1)
    apart, own = cdist(places[tried], places), teams[tried]
    guesses = teams[np.where(apart < _HIDDEN, np.inf, apart).argmin(axis=1)]
    # A class that is one short stroke has nothing to be guessed from, which is no evidence.
    testable = ((apart >= _HIDDEN) & (own[:, None] == teams)).any(axis=1)
    return (guesses == own)[testable].mean() if testable.any() else 1.0


def _togetherness(view: Overview) -> float:
    """0 if much of a class lies apart from its strokes, or if the classes form a fine mosaic."""
    valid = is_valid(view.planes)
    winners = np.argmax([Blur(valid).pyramid(level, 2)[-1] for level in view.levels], axis=0)
    colours = np.stack([Blur(valid)(plane)[valid] for plane in view.planes])
    joined, alike = [], []
    for team, painted in enumerate(view.painted):
        regions, _ = ndimage.label((winners == team) & valid | painted)
        areas, own = np.bincount(regions.ravel()), np.unique(regions[painted])
        joined.append(areas[own].sum() / areas[1:].sum())
        alike.append(_look_alikes(colours, regions[valid], own))
    steps = squared_steps(np.where(valid, winners, np.nan)[None])
    outline = sum(np.count_nonzero(step > 0) for step in steps) / max(valid.sum(), 1)
    weight = np.interp(min(joined), _JOINED, (0, 1)) * np.interp(max(alike), _ALIKE, (1, 0))
    return float(weight * np.interp(outline, _OUTLINE, (1, 0)))


def _look_alikes(colours: np.ndarray, regions: np.ndarray, painted: np.ndarray) -> float:
    """The share of a class in unpainted objects of its own colour, times how much that stands out.

    Further particles score high. Patches of a photograph's background that pass for its object
    seldom have both the object's colour and a clear contrast.
    """
    inside, outside = colours[:, np.isin(regions, painted)], colours[:, regions == 0]
    if not inside.size or not outside.size:
        return 0.0
    areas, colour = np.bincount(regions), inside.mean(axis=1)
    sums = np.column_stack([np.bincount(regions, plane) for plane in colours])
    means = sums / np.maximum(areas, 1)[:, None]
    contrast = np.linalg.norm(colour - means[0])
    alike = np.linalg.norm(means - colour, axis=1) < contrast / 2
    alike &= areas > _LEAST_SIZE * areas[painted].mean()
    alike[painted] = False
    spread = np.sqrt(inside.var(axis=1).sum() + outside.var(axis=1).sum()) + 1e-6
    return float(areas[alike].sum() / areas[1:].sum() * min(contrast / spread, _CLEAR_CONTRAST))
