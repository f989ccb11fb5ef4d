"""Candidate objects: a contour around every peak of the difference of Gaussians."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from math import ceil, sqrt
from typing import NamedTuple

import cv2
import numpy as np

from napari_micrograph.core import current_job
from napari_micrograph.core.kernel import kernel
from napari_micrograph.filters.gaussian import gaussian_radius, smoothed
from napari_micrograph.thresholds.blobs.contours import RAYS, fit_frame, trace
from napari_micrograph.thresholds.blobs.traits import READINGS, Traits, read_rays, traits_of

_LEAST_RADIUS = 2
_REACH = 4  # in radii of the largest seed: nothing farther from a seed is read
_BATCH = 2048


class Candidates(NamedTuple):
    seeds: np.ndarray
    frames: np.ndarray
    contours: np.ndarray
    readings: np.ndarray
    traits: Traits

    def take(self, rows: np.ndarray) -> "Candidates":
        traits = Traits(*(trait[rows] for trait in self.traits))
        return Candidates._make([*(column[rows] for column in self[:-1]), traits])


def seed_radii(diameter: float) -> list[float]:
    """Half an octave apart, from a third of the typical radius to twice it."""
    radii = [diameter / 2 * 2 ** (step / 2) for step in range(-3, 3)]
    return [radius for radius in radii if radius >= _LEAST_RADIUS]


def edge_sigma(diameter: float) -> float:
    return max(1.0, diameter / 22)


def candidate_halo(diameter: float) -> int:
    return ceil(_REACH * diameter) + gaussian_radius(edge_sigma(diameter)) + 2


def peaks(image: np.ndarray, radii: Sequence[float]) -> Iterator[tuple[float, np.ndarray]]:
    """Per radius, the response to a disc of that size where it peaks, and else 0."""
    least, *others = (0.55 * radius for radius in (*radii, radii[-1] * 2**0.5))
    finest, step = smoothed(image, least), max(1, int(least + 0.2))
    blurs = chain([finest], (smoothed(finest, sqrt(s**2 - least**2), step) for s in others))
    for radius, (fine, coarse) in zip(radii, pairwise(blurs), strict=True):
        response = fine - coarse
        cv2.patchNaNs(response, 0)
        response *= response >= cv2.dilate(response, np.ones((3, 3), np.uint8))
        yield radius, response


def above(response: np.ndarray, least: float) -> np.ndarray:
    """The positions of the peaks above `least`. `numpy.argwhere` takes several times as long."""
    return np.column_stack(np.divmod(np.flatnonzero(response > least), response.shape[1]))


def traced(
    smooth: np.ndarray, seeds: np.ndarray, radius: float, sigma: float
) -> Iterator[Candidates]:
    """Batches of the contours that enclose something brighter than its surroundings."""
    for batch in np.array_split(seeds, len(seeds) // _BATCH + 1):
        current_job().check()  # a crowded tile takes many seconds
        frames, contours = np.zeros((len(batch), 5)), np.empty((len(batch), RAYS))
        readings = np.zeros((len(batch), READINGS, RAYS))
        batch = np.ascontiguousarray(batch)
        _fill_traced(smooth, batch, radius, sigma, frames, contours, readings)
        traits = traits_of(frames, contours, readings)
        kept = (traits.contrast > 0) & (traits.alignment > 0.5) & (traits.diameter > 3)
        # An object's centre must be one of its pixels.
        centres = batch + np.rint(frames[:, :2]).astype(int)
        inside = centres.clip(0, np.subtract(smooth.shape, 1))
        kept &= (centres == inside).all(axis=1) & np.isfinite(smooth[*inside.T])
        yield Candidates(batch, frames, contours, readings, traits).take(kept)


@kernel
def _fill_traced(
    smooth: np.ndarray,
    seeds: np.ndarray,
    radius: float,
    sigma: float,
    frames: np.ndarray,
    contours: np.ndarray,
    readings: np.ndarray,
) -> None:
    reach = int(_REACH * radius)
    for i in range(len(seeds)):
        y, x, frame = seeds[i, 0], seeds[i, 1], frames[i]
        patch = smooth[max(0, y - reach) : y + reach + 1, max(0, x - reach) : x + reach + 1]
        seed = (min(y, reach), min(x, reach))
        frame[2] = frame[4] = radius
        fit_frame(frame, trace(patch, seed, frame, 0.5, 2.0))
        contour = trace(patch, seed, frame, 0.6, 1.5)
        read_rays(patch, seed, frame, contour, sigma, readings[i])
        for ray in range(RAYS):
            contours[i, ray] = contour[ray]
