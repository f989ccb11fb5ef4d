"""Giving every pixel its class and confidence, tile by tile."""

from collections.abc import Callable

import numpy as np

from napari_micrograph.chunks import Tile, map_tiles
from napari_micrograph.core import Micrograph
from napari_micrograph.pcc.colours import is_valid
from napari_micrograph.pcc.model import CompetitionModel
from napari_micrograph.pcc.overview import LevelsOf
from napari_micrograph.pcc.refine import REFINE_REACH, margins, refined

_PAINTED_LEAD = 30


def levels_by_tile(model: CompetitionModel) -> LevelsOf:
    """Needs a halo of ``FEATURE_REACH``."""
    return lambda tile, planes: model.levels(planes, tile.inner)


def segment(
    image: Micrograph,
    scribbles: Micrograph | None,
    model: CompetitionModel,
    levels_of: LevelsOf,
    halo: int,
    smoothing: float,
    shift: Callable[[tuple[slice, ...]], np.ndarray] | None = None,
) -> tuple[Micrograph, Micrograph]:
    """The labels and the confidence. `shift` gives what position adds to a region's margins."""

    def decide(tile: Tile, block: np.ndarray, strokes: np.ndarray | None = None) -> np.ndarray:
        own = tile.around(tile.core, REFINE_REACH)
        wide = tile._replace(core=own.outer)
        planes = model.colours.planes(block)
        leads, planes = margins(levels_of(wide, planes)), planes[:, *wide.inner]
        if shift:
            leads += shift(own.outer)
        if strokes is not None:
            strokes = strokes[wide.inner]
            is_class = strokes == model.classes[:, None, None]
            sure = np.where(is_class, np.float32(_PAINTED_LEAD), np.float32(-_PAINTED_LEAD))
            np.copyto(leads, sure, where=strokes != 0)
        leads = refined(leads, planes, model.edge_size, smoothing)
        if strokes is not None:
            np.copyto(leads, sure, where=strokes != 0)
        leads = leads[:, *own.inner]
        # One array holds both results, so that an image in memory is gone through once.
        verdict = np.empty((*leads.shape[1:], 2), np.uint8)
        verdict[..., 0] = leads.argmax(axis=0) + 1
        verdict[..., 1] = np.rint(255 * leads.max(axis=0).clip(0, 1))
        verdict[~is_valid(planes)[own.inner]] = 0
        return verdict

    values = np.insert(model.classes, 0, 0)
    inputs = [image] if scribbles is None else [image, scribbles]
    verdicts = map_tiles(decide, *inputs, halo=halo + REFINE_REACH)
    return (
        map_tiles(lambda _, block: values[block[..., 0]], verdicts, dtype=values.dtype),
        map_tiles(lambda _, block: block[..., 1] / np.float32(255), verdicts, dtype=np.float32),
    )
