"""The default form, step by step: survey, compete, weigh position, refine."""

from functools import cache, partial

import numpy as np

from napari_micrograph.chunks import Tile
from napari_micrograph.core import Fit, InputError, Micrograph
from napari_micrograph.pcc.cues import scores_with_position
from napari_micrograph.pcc.features import FEATURE_REACH
from napari_micrograph.pcc.fit import fit
from napari_micrograph.pcc.overview import Overview, enlarged
from napari_micrograph.pcc.position import position_weight
from napari_micrograph.pcc.refine import margins
from napari_micrograph.pcc.result import Segmentation, as_replay, owners
from napari_micrograph.pcc.segment import levels_by_tile, segment
from napari_micrograph.pcc.strokes import sample_strokes
from napari_micrograph.pcc.survey import survey
from napari_micrograph.pcc.weights import FeatureWeights


def compete_on_sample(
    image: Micrograph,
    scribbles: Micrograph,
    *,
    position: float | None,
    smoothing: float,
    weights: dict[str, float] | str | None,
    neighbours: int,
    replay: bool,
    seed: int,
) -> Segmentation:
    if scribbles.ndim > 2 and position:
        raise InputError(
            "Position counts only in a single plane. For a stack, set it to 0 or auto."
        )
    found = survey(image, sample_strokes(scribbles), seed)
    if found is None:
        return Segmentation.empty(scribbles)
    model, weights, territories = fit(found, weights, neighbours, seed, replay)

    levels_of, halo = levels_by_tile(model), FEATURE_REACH
    if found.whole:
        levels_of, halo = partial(_cut_out, model.carry(found.whole, model.landmark_levels)), 0
    view = cache(partial(Overview.of, image, scribbles, model, levels_of, halo))
    if position is None:
        position = position_weight(found.seeds, scribbles.shape, view) if scribbles.ndim == 2 else 0
    shift = None
    if position:
        change = scores_with_position(view()) - margins(view().levels)
        shift = partial(enlarged, position * change, view().stride)
    labels, confidence = segment(image, scribbles, model, levels_of, halo, smoothing, shift)

    film = None
    if replay and found.whole:
        frames = [owners(model.carry(found.whole, held), model.classes) for held in territories[1:]]
        strokes = np.asarray(scribbles)
        film = as_replay([strokes, *(np.where(strokes, strokes, f) for f in frames)], labels)
    used = {"position": position, "weights": weights, "neighbours": neighbours}
    evidence = FeatureWeights(weights, len(found.names))
    return Segmentation(labels, confidence, model, film, Fit(used, evidence))


def _cut_out(levels: np.ndarray, tile: Tile, planes: np.ndarray) -> np.ndarray:
    return levels[:, *tile.core]
