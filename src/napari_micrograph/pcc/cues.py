"""What position says about a pixel: the ways from it to the strokes of each class."""

from collections.abc import Callable
from math import sqrt

import numpy as np

from napari_micrograph.chunks import run_threads
from napari_micrograph.pcc.blur import Blur
from napari_micrograph.pcc.colours import is_valid
from napari_micrograph.pcc.geodesic import geodesic_distance
from napari_micrograph.pcc.overview import Overview
from napari_micrograph.pcc.palette import Palette
from napari_micrograph.pcc.refine import best_rivals, margins, mean_step, squared_steps

# Lengths here are shares of the image's side, so that they hold at any resolution.
_NEAR, _BESIDE, _AROUND = 0.03, 0.05, 0.13

# In a narrow gap between two classes' strokes, the outline is likely near the middle. In a wide
# one it can be anywhere. The table is a rounded logistic regression on GrabCut's photographs.
_GAPS = (0.053, 0.106, 0.32)
_CUE_WEIGHTS = {
    "levels": (0.2, 0.8, 1.0),
    "distance": (8.0, 0.8, 0.0),
    "edges crossed": (2.2, 1.5, 1.6),
    "colours of near strokes": (0.0, 0.2, 0.1),
    "changes of class crossed": (1.0, 0.3, 0.8),
    "foreign ground crossed": (0.0, 0.0, 2.4),
    "colours won nearby": (0.4, 0.3, 0.1),
}
_WON = 0.5  # the log-odds from which a pixel's colour counts for its class
_BARRIER = 1e4  # the cost of a step over a missing pixel


def scores_with_position(view: Overview) -> np.ndarray:
    """Each class's log-odds, from the particles' levels and the ways to the strokes."""
    valid = is_valid(view.planes)
    if not valid.any():
        return margins(view.levels)
    blur, side = Blur(valid), sqrt(valid.sum())
    palette = Palette(view.planes)

    def per_class(function: Callable[..., np.ndarray], *arguments: np.ndarray) -> np.ndarray:
        items = zip(view.painted, *arguments, strict=True)
        return np.stack(run_threads(lambda item: function(*item), items))

    def costs(planes: np.ndarray, power: float, least: float) -> list[np.ndarray]:
        down, right = (step**power for step in squared_steps(np.where(valid, planes, np.nan)))
        mean = mean_step(down, right)
        return [np.fmin(step / mean + least, _BARRIER) for step in (down, right)]

    def over_changes(painted: np.ndarray, chance: np.ndarray) -> np.ndarray:
        return geodesic_distance(painted, *costs(chance[None], 0.5, 0.1))

    def over_foreign_ground(painted: np.ndarray, chance: np.ndarray) -> np.ndarray:
        cost = np.where(valid, np.square(1 - chance) + 0.02, _BARRIER)
        return geodesic_distance(painted, cost, cost)

    distances = per_class(_distance)
    edges = costs(np.stack([blur(plane) for plane in view.planes]), 1, 0.02)
    near = per_class(lambda painted: palette.log_shares(painted, _NEAR * side))
    around = per_class(lambda painted: blur(palette.log_shares(painted, _AROUND * side)))
    by_colour, leads = 1 / (1 + np.exp(-margins(around))), margins(view.levels)
    cues = {
        "levels": leads,
        "distance": _closer(distances),
        "edges crossed": _closer(per_class(lambda painted: geodesic_distance(painted, *edges))),
        "colours of near strokes": margins(near),
        "changes of class crossed": _closer(per_class(over_changes, by_colour)),
        "foreign ground crossed": _closer(
            per_class(over_foreign_ground, (2 * by_colour + (1 + leads) / 2) / 3)
        ),
    }
    gaps = np.log((distances - best_rivals(-distances)).min(axis=0) / side + 1e-6)
    steps = np.interp(gaps, np.log(_GAPS), range(len(_GAPS))).astype(np.float32)
    blends = [np.maximum(1 - np.abs(steps - knot), 0) for knot in range(len(_GAPS))]

    def weighted(name: str, cue: np.ndarray) -> np.ndarray:
        return cue * sum(w * blend for w, blend in zip(_CUE_WEIGHTS[name], blends, strict=True))

    scores = np.sum([weighted(*item) for item in cues.items()], axis=0)
    # A second look at the colours, now that pixels close to the outline have a class too.
    won = (scores > _WON) & valid & ~view.painted.any(axis=0)
    beside = per_class(lambda painted, own: palette.log_shares(painted | own, _BESIDE * side), won)
    return margins(scores + weighted("colours won nearby", margins(beside))) / 2


def _distance(painted: np.ndarray) -> np.ndarray:
    import cv2  # slow to import

    return cv2.distanceTransform((~painted).view(np.uint8), cv2.DIST_L2, 3)


def _closer(distances: np.ndarray) -> np.ndarray:
    """From 1 on a class's own strokes, through 0 half way, to −1 on those of another."""
    rivals = -best_rivals(-distances)
    return (rivals - distances) / (rivals + distances + 2)
