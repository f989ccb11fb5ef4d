"""A simulated smear, a simulated tissue, and a real stained section."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.samples.xray import Sample

__all__ = ["cervical_smear", "immunohistochemistry", "two_cell_tissue"]

_LEAST_SIDE, _MOST_SIDE = 128, 2048


class Picture(NamedTuple):
    image: Micrograph


def cervical_smear(*, seed: int = 0, side: int = 512) -> Sample:
    """Unevenly lit cell smear (simulated).

    Returns the ``image`` and, as ``truth``, a label for each nucleus.

    Pale cells overlap, each with a dark nucleus about 16 pixels wide, and the light falls to less
    than half across the field. No single threshold finds the nuclei; local contrast does.

    Parameters
    ----------
    seed
        The same seed gives the same sample.
    side
        The width and height in pixels, which are 0.5 µm wide.
    """
    random = np.random.default_rng(seed)
    centres = _scattered(random, side, spacing=62, margin=14)
    absorbance, truth = np.zeros((side, side)), np.zeros((side, side), np.int32)
    for label, centre in enumerate(centres, 1):
        absorbance[_oval(random, side, centre, random.uniform(26, 38))] += random.uniform(0.1, 0.2)
        nucleus = _oval(random, side, centre, random.uniform(7, 9))
        absorbance[nucleus] += random.uniform(0.55, 0.7)
        truth[nucleus] = label
    absorbance *= 1 + 0.08 * _field(random, side, 1.2)
    y, x = np.indices((side, side)) / side
    light = 235 * np.exp(-0.7 * ((y - 0.2) ** 2 + (x - 0.1) ** 2))
    return _photographed(random, light * np.exp(-absorbance), truth)


def two_cell_tissue(*, seed: int = 0, side: int = 768) -> Sample:
    """Brain tissue with two cell types (simulated).

    Returns the ``image`` and, as ``truth``, 1 for pyramidal cells, 2 for glia and 3 for background.

    Pyramidal cells are large, dark and smooth. Glial cells are small dark dots in dense patches,
    whose grey levels alone do not tell them from the other two classes.

    Parameters
    ----------
    seed
        The same seed gives the same sample.
    side
        The width and height in pixels, which are 0.5 µm wide.
    """
    random = np.random.default_rng(seed)
    truth = np.full((side, side), 3, np.int32)
    for number, centre in enumerate(_scattered(random, side, spacing=150, margin=30)):
        truth[_oval(random, side, centre, random.uniform(50, 66))] = 1 + number % 2
    dots = _field(random, side, 1.3) > 0.3
    grey = np.select([truth == 1, (truth == 2) & dots], [95, 60], 190)
    return _photographed(random, grey + 3 * _field(random, side, 5), truth)


def immunohistochemistry() -> Picture:
    """Colonic glands, stained (scikit-image).

    Returns the colour ``image``: FHL2 in brown (DAB), with nuclei in blue (haematoxylin). It is
    from the Center for Microscopy and Molecular Imaging and has no known copyright restrictions.
    """
    from skimage import data  # slow to import

    return Picture(Micrograph(data.immunohistochemistry()))


def _scattered(random: np.random.Generator, side: int, spacing: float, margin: int) -> np.ndarray:
    if not _LEAST_SIDE <= side <= _MOST_SIDE:
        raise InputError(f"The side must be {_LEAST_SIDE} to {_MOST_SIDE} pixels, not {side}.")
    centres = np.empty((0, 2))
    for centre in random.uniform(margin, side - margin, (int(8 * (side / spacing) ** 2), 2)):
        if np.all(np.hypot(*(centres - centre).T) > spacing):
            centres = np.vstack([centres, centre])
    return centres


def _oval(
    random: np.random.Generator, side: int, centre: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray]:
    from skimage.draw import ellipse  # slow to import

    stretch, angle = random.uniform(1, 1.2), random.uniform(0, np.pi)
    return ellipse(*centre, radius * stretch, radius / stretch, (side, side), angle)


def _field(random: np.random.Generator, side: int, grain: float) -> np.ndarray:
    field = ndimage.gaussian_filter(random.normal(size=(side, side)), grain)
    return field / field.std()


def _photographed(random: np.random.Generator, grey: np.ndarray, truth: np.ndarray) -> Sample:
    noisy = random.normal(ndimage.gaussian_filter(grey, 0.8), 2.5)
    image = Micrograph(np.rint(noisy).clip(0, 255).astype(np.uint8), "YX", {"Y": 0.5, "X": 0.5})
    return Sample(image, image.with_data(truth))
