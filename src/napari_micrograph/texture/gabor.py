"""A bank of Gabor filters, built from separable ones."""

from collections.abc import Callable
from typing import TypeVar

import cv2
import numpy as np

from napari_micrograph.texture.planes import blur, reach, rescaled

Summary = TypeVar("Summary")

DIRECTIONS = 6
HALVING_SIGMA = 0.8
_OCTAVE_WIDE = 0.56  # the envelope's σ, in periods

# Over a half turn, the first harmonic measures one leading direction and the second a cross.
_HARMONICS = np.exp(2j * np.pi * np.outer(range(DIRECTIONS), (1, 2)) / DIRECTIONS) * 2 / DIRECTIONS


def detail_pyramid(image: np.ndarray, levels: int) -> list[np.ndarray]:
    """The image at halving sizes, each without its local mean."""
    pyramid = [image]
    while len(pyramid) < levels:
        pyramid.append(rescaled(blur(pyramid[-1], HALVING_SIGMA), 0.5))
    return [level - blur(level, 2) for level in pyramid]


def gabor_responses(
    detail: np.ndarray, frequency: float, summarise: Callable[[np.ndarray, np.ndarray], Summary]
) -> list[Summary]:
    """``summarise(real, imaginary)`` of the response in each direction."""
    sigma = _OCTAVE_WIDE / frequency
    steps = np.arange(-reach(sigma), reach(sigma) + 1)
    envelope = np.exp(-0.5 * (steps / sigma) ** 2)
    responses = {}
    for turn in range(DIRECTIONS // 2 + 1):  # a direction and its mirror image share their parts
        angle = turn * np.pi / DIRECTIONS
        along_x, along_y = (
            (envelope / envelope.sum() * np.exp(2j * np.pi * frequency * share * steps))
            for share in (np.cos(angle), np.sin(angle))
        )
        # Along an axis the other wave is constant, and has no odd part.
        parts = [
            cv2.sepFilter2D(detail, -1, x, y, borderType=cv2.BORDER_REFLECT)
            for x in (along_x.real, along_x.imag)[: 1 + (2 * turn != DIRECTIONS)]
            for y in (along_y.real, along_y.imag)[: 1 + (turn != 0)]
        ]
        if len(parts) == 2:
            responses[turn] = summarise(*parts)
            continue
        even_even, even_odd, odd_even, odd_odd = parts
        responses[turn] = summarise(even_even - odd_odd, even_odd + odd_even)
        responses[DIRECTIONS - turn] = summarise(even_even + odd_odd, even_odd - odd_even)
    return [responses[turn] for turn in range(DIRECTIONS)]


def without_direction(energies: np.ndarray) -> np.ndarray:
    """For each frequency, the mean and two harmonics over directions, which a turn leaves alone.

    The last axis holds the directions of one frequency after another, and then the means, the first
    harmonics and the second harmonics.
    """
    rows = energies.reshape(-1, DIRECTIONS)
    mean = rows @ np.full(DIRECTIONS, 1 / DIRECTIONS, np.float32)
    harmonics = [np.abs(rows @ wave) for wave in _HARMONICS.T.astype(np.complex64)]
    return np.dstack([part.reshape(*energies.shape[:2], -1) for part in (mean, *harmonics)])
