"""What the texture is like in each small cell of an image. A patch is a weighted mean of cells."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from napari_micrograph.chunks import run_threads
from napari_micrograph.texture.gabor import (
    DIRECTIONS,
    detail_pyramid,
    gabor_responses,
    without_direction,
)
from napari_micrograph.texture.planes import blur, padded, rescaled

Find = Literal["phases", "colonies"]

_LEVELS = 3
_FREQUENCIES = (0.36, 0.24)  # cycles per pixel of each level: steps of about half an octave
_BANDS = _LEVELS * len(_FREQUENCIES)
# Coarser filters see a strong texture from far away, and would let it grow into a faint one.
_BORDER_LEVELS = 2
# Contrast below these shares of the image's spread counts as none.
_LEAST_AMPLITUDE, _LEAST_DETAIL = 0.003, 0.02
# Grains of one phase differ a little in shade. Scaled by this, such a step is lost in the ridge.
_COLOUR_WEIGHT = 0.07
DESCRIPTOR_REACH = 56


class Cells(NamedTuple):
    """Arrays with a row and a column per cell."""

    broad: np.ndarray  # tells the classes apart
    sharp: np.ndarray  # places their borders
    lamellar: np.ndarray  # how far one direction leads, at each frequency
    weights: np.ndarray  # the share of valid pixels
    side: int


def cell_side(patch: int) -> int:
    return 4 if patch >= 16 else 2


def patch_sigma(patch: int) -> float:
    """The σ, in cells, of the Gaussian weights that make a patch."""
    return patch / 4 / cell_side(patch)


def describe(pixels: np.ndarray, valid: np.ndarray, find: Find, side: int) -> Cells:
    """Describe a standardised grey or colour image in cells of `side` pixels."""
    colours = np.atleast_3d(padded(pixels))
    grey = colours.mean(axis=-1)
    details = detail_pyramid(grey, _LEVELS)

    def band(job: tuple[int, float]) -> list[np.ndarray]:
        level, frequency = job
        amplitudes = gabor_responses(details[level], frequency, cv2.magnitude)
        return [np.log(rescaled(a, 2**level / side) + _LEAST_AMPLITUDE) for a in amplitudes]

    bands = run_threads(band, [(level, f) for level in range(_LEVELS) for f in _FREQUENCIES])
    energies = np.dstack([energy for energies in bands for energy in energies])
    shapes = [
        np.dstack([rescaled(part, 2**level / side) for part in _shape_of(detail)])
        for level, detail in enumerate(details)
    ]
    shapes[0] = np.dstack([shapes[0], *(rescaled(part, 1 / side) for part in _sharpness(grey))])
    colour, turned = rescaled(colours, 1 / side), without_direction(energies)
    fine = _BORDER_LEVELS * len(_FREQUENCIES)
    harmonics = [turned[..., start : start + fine] for start in (_BANDS, 2 * _BANDS)]
    sharp = [colour, energies[..., : fine * DIRECTIONS], *harmonics, *shapes[:_BORDER_LEVELS]]
    return Cells(
        broad=np.dstack(
            [_COLOUR_WEIGHT * colour, turned if find == "phases" else energies, *shapes]
        ),
        sharp=np.dstack(sharp),
        lamellar=turned[..., _BANDS : 2 * _BANDS].copy(),
        weights=rescaled(padded(valid).astype(np.float32), 1 / side),
        side=side,
    )


def _sharpness(grey: np.ndarray) -> list[np.ndarray]:
    """Detail finer than any of the filters, and the steepness of edges."""
    slopes = cv2.magnitude(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)) / 4
    return [*_shape_of(grey - blur(grey, 0.7))[:2], np.log(slopes + _LEAST_DETAIL)]


def _shape_of(detail: np.ndarray) -> list[np.ndarray]:
    """What energies miss: whether the detail is bright or dark, and whether it is sparse."""
    size = np.abs(detail)
    contrast = blur(size, 2) + _LEAST_DETAIL / 2
    return [np.tanh(3 * detail / contrast), np.log(size + _LEAST_DETAIL), np.log(contrast)]
