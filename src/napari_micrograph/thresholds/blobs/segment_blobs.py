"""One step from an image to separate nuclei or other round objects."""

from functools import cache, partial
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Tile, two_passes
from napari_micrograph.chunks.frame_by_frame import FrameByFrame
from napari_micrograph.core import (
    PIXELS,
    Fit,
    Micrograph,
    Settings,
    WholeImage,
    WholeLabels,
    method,
)
from napari_micrograph.core.intensities import as_float32, check_single_precision, finite_range
from napari_micrograph.filters.gaussian import smoothed
from napari_micrograph.filters.hot_pixels import typical_windows
from napari_micrograph.thresholds.blobs import candidates, scoring, selection, typical
from napari_micrograph.thresholds.blobs.edge import on_edges
from napari_micrograph.thresholds.blobs.noise import least_contrast
from napari_micrograph.thresholds.blobs.selection import Outlines

_LEAST_DIAMETER, _MOST_DIAMETER = 4.0, 300.0
_LEAST_RESPONSE = 0.025  # of the typical contrast; a typical object's is about a quarter
_LEAST_DIM_RESPONSE = 0.0005  # brighter neighbours all but cancel it
_LEAST_SCORE = -1.2
_ROUGHNESS_WEIGHT = 4


def _fit(image: Micrograph, settings: Settings) -> Fit:
    @cache
    def planes(objects: str) -> list[np.ndarray]:
        check_single_precision(windows())
        return [_bright_objects(window, objects) for window in windows()]

    windows = cache(lambda: typical_windows(image, side=1024, count=4))
    any_size = cache(lambda objects: typical.any_size(planes(objects)))
    values: dict[str, str | float] = {}
    objects, diameter = settings.objects, settings.diameter
    if objects == "auto":
        # Where objects crowd, the gaps between them look like objects too, but are smooth.
        odds = np.exp(_ROUGHNESS_WEIGHT * typical.roughness_of_bright(planes("bright")))
        is_bright = odds * any_size("bright")[1] >= any_size("dark")[1]
        values["objects"] = objects = "bright" if is_bright else "dark"
    if diameter is None:
        rough = _allowed(any_size(objects)[0])
        refined = typical.refined(planes(objects), rough)
        values["diameter"] = diameter = _allowed(refined[0]) if refined else rough
    if settings.contrast is None:
        refined = typical.refined(planes(objects), diameter)
        contrast = refined[1] if refined else _span(planes(objects))
        values["contrast"] = float(max(contrast, least_contrast(planes(objects), diameter)))
    return Fit(values)


def _allowed(diameter: float) -> float:
    return min(max(round(diameter, 0), _LEAST_DIAMETER), _MOST_DIAMETER)


def _span(planes: list[np.ndarray]) -> float:
    low, high = finite_range(planes) or (0.0, 0.0)
    return high - low or abs(high) or 1.0


@method(
    title="Segment nuclei or blobs",
    menu="objects",
    essential=("objects", "diameter", "sensitivity"),
    chunks=FrameByFrame(_fit, ids_run_on=True),
)
def segment_blobs(
    image: WholeImage,
    /,
    *,
    objects: Literal["auto", "bright", "dark"] = "auto",
    diameter: Annotated[float, Interval(ge=_LEAST_DIAMETER, le=_MOST_DIAMETER), PIXELS]
    | None = None,
    contrast: Annotated[float, Interval(gt=0)] | None = None,
    sensitivity: Annotated[float, Interval(ge=-5, le=5)] = 0.0,
) -> WholeLabels:
    """Find nuclei or other round objects, even where they touch or lie in glowing tissue.

    An outline is traced along the steepest edge around every blob. Each is scored by its edge,
    shape, size and contrast, and the best that do not overlap are kept. Planes are segmented one
    by one; each time frame and channel gets its own estimates.

    Parameters
    ----------
    image
        A fluorescence, histology or smear image.
    objects
        Whether the objects are brighter or darker than their surroundings.
    diameter
        The width of a typical object. Those from about a third of it to twice it are found.
    contrast
        How far a typical object stands out from its surroundings, in the image's units. Lower it
        to find faint objects among strong ones.
    sensitivity
        Above 0, outlines with a poorer edge or shape are accepted; below 0, only clear ones.

    Returns
    -------
    blobs
        The numbers 1 … n in the scan order of the centres, and 0 for the background, as int32.

    References
    ----------
    B. Roysam, Cell and Tissue Image Analysis, lecture 9 (RPI), sets the task. The method is ours.

    Examples
    --------
    >>> y, x = np.indices((40, 60))
    >>> touching = (np.hypot(y - 20, x - 20) < 10) | (np.hypot(y - 20, x - 38) < 10)
    >>> int(mg.segment_blobs(touching).max())
    2
    """
    assert diameter and contrast
    return two_passes(
        partial(_outlines, scoring.Search(objects, diameter, contrast, sensitivity)),
        _chosen,
        _painted,
        image,
        halo=candidates.candidate_halo(diameter),
        dtype=np.int32,
    )


def _bright_objects(block: np.ndarray, objects: str) -> np.ndarray:
    return as_float32(block) * (1 if objects == "bright" else -1)


def _outlines(search: scoring.Search, tile: Tile, block: np.ndarray) -> Outlines:
    """Those whose seed lies in the tile's core."""
    plane, sigma = _bright_objects(block, search.objects), candidates.edge_sigma(search.diameter)
    smooth, parts = smoothed(plane, sigma), []
    for radius, response in candidates.peaks(plane, candidates.seed_radii(search.diameter)):
        # Dim objects count only if they are of the typical size, so two radii find them all.
        finds_dim = 0.2 < radius / search.diameter < 0.4
        least = (_LEAST_DIM_RESPONSE if finds_dim else _LEAST_RESPONSE) * search.contrast
        seeds = candidates.above(response[tile.inner], least) + [cut.start for cut in tile.inner]
        kept = response[*seeds.T] > _LEAST_RESPONSE * search.contrast
        kept[~kept] = scoring.stand_out(search, seeds[~kept], plane, smooth)
        for found in candidates.traced(smooth, seeds[kept], radius, sigma):
            scores = scoring.scores(search, found, plane, smooth)
            likely = scores > _LEAST_SCORE
            found = on_edges(smooth, found.take(likely), sigma)
            parts.append(Outlines.of(found, scores[likely], _stacked(tile, tile.outer)))
    # The losers would fill the memory. No outline reaches two halos from its seed.
    corner, margin = _stacked(tile, tile.core), 2 * candidates.candidate_halo(search.diameter)
    far = corner + block[tile.inner].shape
    return selection.contenders(Outlines.joined(parts), corner + margin, far - margin)


def _chosen(tiles: list[Outlines]) -> Outlines:
    outlines = Outlines.joined(tiles)
    outlines = outlines.take(selection.choose(outlines))
    return outlines.take(selection.credible(outlines))


def _painted(tile: Tile, block: np.ndarray, outlines: Outlines) -> np.ndarray:
    core = block[tile.inner]
    return selection.paint(outlines, _stacked(tile, tile.core), core.shape) * np.isfinite(core)


def _stacked(tile: Tile, part: tuple[slice, ...]) -> np.ndarray:
    """A part's corner when planes lie one below the other, too far apart for outlines to meet."""
    pitch = tile.whole[0] + candidates.candidate_halo(_MOST_DIAMETER) * 2
    return np.array([tile.frame_number * pitch + part[0].start, part[1].start])
