"""A simulated radiograph of a cast aluminium plate."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from napari_micrograph.core import InputError, Micrograph

__all__ = ["xray_pores"]

_PIXEL_MM = 0.05
_ATTENUATION_PER_MM = 0.15  # aluminium at about 40 keV
_FOCAL_BLUR_PX = 1.0


class Sample(NamedTuple):
    image: Micrograph
    truth: Micrograph


def xray_pores(*, seed: int = 0, side: int = 512, pores: int = 60, photons: int = 20_000) -> Sample:
    """X-ray of pores in aluminium (simulated).

    Returns the ``image`` and, as ``truth``, a label for each pore.

    The plate is a wavy wedge about 4 mm thick, and the pores are ellipsoids 0.3 to 1.6 mm wide. The
    beam follows Beer and Lambert's law, is blurred by the focal spot, and is counted with Poisson
    noise. As on film, thinner metal is darker. No single threshold separates the pores.

    Parameters
    ----------
    seed
        The same seed gives the same sample.
    side
        The width and height in pixels, which are 50 µm wide.
    pores
        How many pores there are.
    photons
        The count per pixel without the plate. Fewer give more noise.
    """
    random = np.random.default_rng(seed)
    waves = ndimage.gaussian_filter(random.normal(size=[max(16, side // 32 + 1)] * 2), 2)
    waves = ndimage.zoom(waves / waves.std(), 32, mode="nearest")[:side, :side]
    thickness = 4 + 0.25 * waves + np.linspace(-0.5, 0.5, max(side, 512))[:side]
    truth = np.zeros((side, side), np.int32)
    for label, (centre, radius) in enumerate(_place_pores(random, side, pores), 1):
        box = tuple(slice(int(c - 1.25 * radius), int(c + 1.25 * radius) + 2) for c in centre)
        y, x = np.mgrid[box] - centre[:, None, None]
        stretch, angle = random.uniform(1, 1.25), random.uniform(0, np.pi)
        along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        half_chord_squared = radius**2 - (along / stretch) ** 2 - (across * stretch) ** 2
        thickness[box] -= 2 * _PIXEL_MM * np.sqrt(half_chord_squared.clip(0))
        truth[box][half_chord_squared > 0] = label
    beam = ndimage.gaussian_filter(np.exp(-_ATTENUATION_PER_MM * thickness), _FOCAL_BLUR_PX)
    absorbance = -np.log(np.maximum(random.poisson(photons * beam), 1) / photons)
    pixels = np.rint(absorbance * 10_000).clip(0, 65_535).astype(np.uint16)
    image = Micrograph(pixels, "YX", dict.fromkeys("YX", 1000 * _PIXEL_MM))
    return Sample(image, image.with_data(truth))


def _place_pores(
    random: np.random.Generator, side: int, count: int
) -> list[tuple[np.ndarray, float]]:
    placed: list[tuple[np.ndarray, float]] = []
    for _ in range(100 * count):
        radius = float(np.clip(random.lognormal(np.log(6), 0.4), 3, 16))
        centre = random.uniform(0, side, 2)
        inside = min(*centre, *(side - centre)) > 1.25 * radius + 3
        if inside and all(np.hypot(*(centre - c)) > 1.25 * (radius + r) + 4 for c, r in placed):
            placed.append((centre, radius))
        if len(placed) == count:
            break
    if len(placed) < count:
        raise InputError(f"{count} pores do not fit a side of {side} pixels. Ask for fewer.")
    return placed
