"""The polarity, diameter and contrast of an image's typical object."""

from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np
from scipy.special import expit

from napari_micrograph.chunks import run_threads
from napari_micrograph.filters.gaussian import smoothed
from napari_micrograph.thresholds.blobs.candidates import (
    Candidates,
    above,
    edge_sigma,
    peaks,
    seed_radii,
    traced,
)
from napari_micrograph.thresholds.blobs.scoring import contrast_score, shape_score, size_score
from napari_micrograph.thresholds.blobs.selection import Outlines, choose

_OCTAVES, _LEAST_SIDE = 5, 16
_SEEDS = 150  # the strongest, per radius and plane
_LEAST_RESPONSE = 0.07  # of the strongest
_FALLBACK_DIAMETER = 16.0


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _middle_mean(values: np.ndarray, weights: np.ndarray) -> float:
    """Nearly the median, but one object more or less hardly moves it."""
    shares = np.linspace(0.3, 0.7, 41)
    return float(np.quantile(values, shares, weights=weights, method="inverted_cdf").mean())


def any_size(planes: Sequence[np.ndarray]) -> tuple[float, float]:
    """A rough diameter of the bright objects, from a pyramid, and the evidence for them."""
    diameters, contrasts, scores = _apart(run_threads(_across_octaves, planes))
    weights = expit(scores) ** 2 * contrasts**1.5 * diameters
    if not weights.any():
        return _FALLBACK_DIAMETER, 0.0
    return _median(diameters, weights), float(np.sum(weights / np.sqrt(diameters)))


def refined(planes: Sequence[np.ndarray], diameter: float) -> tuple[float, float] | None:
    """The typical diameter and contrast of the bright objects of about this size."""
    diameters, contrasts, scores = _apart(run_threads(partial(_at_size, diameter), planes))
    if not len(scores):
        return None
    # Faint specks are many, so the strong objects set the contrast, and that weeds out the specks.
    contrast = _middle_mean(contrasts, expit(scores) * contrasts**2 * diameters)
    return _middle_mean(diameters, expit(scores + contrast_score(contrasts, contrast))), contrast


def roughness_of_bright(planes: Sequence[np.ndarray]) -> float:
    """The correlation of brightness with fine detail. Objects are rougher than the background."""
    pairs = []
    for plane in planes:
        fine, coarse = (smoothed(plane, sigma)[::3, ::3] for sigma in (1, 2))
        pairs.append(np.stack([coarse, np.abs(fine - coarse)])[:, np.isfinite(coarse)])
    both = np.hstack(pairs, dtype=float)
    return float(np.corrcoef(both)[0, 1]) if both.size and np.ptp(both, axis=1).all() else 0.0


_Found = list[tuple[Outlines, np.ndarray]]  # with a row of diameter, contrast and score for each


def _across_octaves(plane: np.ndarray) -> _Found:
    parts = []
    for octave in range(_OCTAVES):
        radii = [4, 4 * 2**0.5] if octave else [4 / 2**0.5, 4, 4 * 2**0.5]
        for found in _strongest(plane, radii, 1.0):
            traits = found.traits._replace(diameter=found.traits.diameter * 2**octave)
            found = found._replace(
                seeds=found.seeds * 2**octave, frames=found.frames * 2**octave, traits=traits
            )
            scores = shape_score(traits)
            # A whole nucleus should win over a crisp speck inside it.
            parts.append(
                _noted(found, scores + 0.35 * np.log(traits.diameter * traits.contrast), scores)
            )
        if min(plane.shape) < 2 * _LEAST_SIDE:
            break
        even = plane[: plane.shape[0] // 2 * 2, : plane.shape[1] // 2 * 2]
        plane = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return parts


def _at_size(diameter: float, plane: np.ndarray) -> _Found:
    parts = []
    for found in _strongest(plane, seed_radii(diameter), edge_sigma(diameter)):
        scores = shape_score(found.traits) + size_score(found.traits, diameter)
        parts.append(_noted(found, scores, scores))
    return parts


def _strongest(plane: np.ndarray, radii: Sequence[float], sigma: float) -> Iterator[Candidates]:
    smooth = smoothed(plane, sigma)
    for radius, response in peaks(plane, radii):
        seeds = above(response, _LEAST_RESPONSE * response.max())
        # The blur's rounding makes peaks in a flat field.
        seeds = seeds[response[*seeds.T] > 1e-5 * np.abs(smooth[*seeds.T])]
        best = np.argsort(-response[*seeds.T], kind="stable")[:_SEEDS]
        yield from traced(smooth, seeds[best], radius, sigma)


def _noted(found: Candidates, ranks: np.ndarray, scores: np.ndarray) -> tuple[Outlines, np.ndarray]:
    notes = np.column_stack([found.traits.diameter, found.traits.contrast, scores])
    return Outlines.of(found, ranks, np.zeros(2, int)), notes


def _apart(planes: list[_Found]) -> np.ndarray:
    kept = []
    for parts in planes:
        outlines, notes = zip(*parts, strict=True)
        kept.append(np.concatenate(notes)[choose(Outlines.joined(outlines))])
    return np.concatenate(kept).T
