"""Simulated nuclei, smear and tissue, and a real stained section."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from napari_micrograph.core import Micrograph
from napari_micrograph.samples.scatter import field, oval, scattered
from napari_micrograph.samples.xray import Sample

__all__ = ["cervical_smear", "fluorescent_nuclei", "immunohistochemistry", "two_cell_tissue"]


class Picture(NamedTuple):
    image: Micrograph


def fluorescent_nuclei(*, seed: int = 0, side: int = 512) -> Sample:
    """Fluorescent nuclei (simulated).

    Returns the ``image`` and, as ``truth``, a label for each nucleus.

    The nuclei are about 24 pixels wide, mottled and unequally bright, on a glowing background.
    Some touch in pairs, which a threshold would merge.

    Parameters
    ----------
    seed
        The same seed gives the same sample.
    side
        The width and height in pixels, which are 0.5 µm wide.
    """
    random = np.random.default_rng(seed)
    stain, truth = np.zeros((side, side)), np.zeros((side, side), np.int32)
    for centre in scattered(random, side, spacing=56, margin=28):
        angle = random.uniform(0, np.pi)
        apart = 11.5 * np.array([np.sin(angle), np.cos(angle)])
        for place in [centre - apart, centre + apart] if random.random() < 0.3 else [centre]:
            nucleus = oval(random, side, place, random.uniform(10.5, 13.5))
            stain[nucleus], truth[nucleus] = random.uniform(70, 170), truth.max() + 1
    grey = stain * (1 + 0.08 * field(random, side, 1.5)) + 22 + 4 * field(random, side, 60)
    return _photographed(random, grey, truth)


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
    centres = scattered(random, side, spacing=62, margin=14)
    absorbance, truth = np.zeros((side, side)), np.zeros((side, side), np.int32)
    for label, centre in enumerate(centres, 1):
        absorbance[oval(random, side, centre, random.uniform(26, 38))] += random.uniform(0.1, 0.2)
        nucleus = oval(random, side, centre, random.uniform(7, 9))
        absorbance[nucleus] += random.uniform(0.55, 0.7)
        truth[nucleus] = label
    absorbance *= 1 + 0.08 * field(random, side, 1.2)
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
    for number, centre in enumerate(scattered(random, side, spacing=150, margin=30)):
        truth[oval(random, side, centre, random.uniform(50, 66))] = 1 + number % 2
    dots = field(random, side, 1.3) > 0.3
    grey = np.select([truth == 1, (truth == 2) & dots], [95, 60], 190)
    return _photographed(random, grey + 3 * field(random, side, 5), truth)


def immunohistochemistry() -> Picture:
    """Colonic glands, stained (scikit-image).

    Returns the colour ``image``: FHL2 in brown (DAB), with nuclei in blue (haematoxylin). It is
    from the Center for Microscopy and Molecular Imaging and has no known copyright restrictions.
    """
    from skimage import data  # slow to import

    return Picture(Micrograph(data.immunohistochemistry()))


def _photographed(random: np.random.Generator, grey: np.ndarray, truth: np.ndarray) -> Sample:
    noisy = random.normal(ndimage.gaussian_filter(grey, 0.8), 2.5)
    image = Micrograph(np.rint(noisy).clip(0, 255).astype(np.uint8), "YX", {"Y": 0.5, "X": 0.5})
    return Sample(image, image.with_data(truth))
