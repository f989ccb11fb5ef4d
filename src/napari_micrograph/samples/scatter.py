"""Random places, ovals and mottle, from which the simulated cells and particles are built."""

import numpy as np
from scipy import ndimage

from napari_micrograph.core import InputError

_LEAST_SIDE, _MOST_SIDE = 128, 2048


def scattered(random: np.random.Generator, side: int, spacing: float, margin: int) -> np.ndarray:
    if not _LEAST_SIDE <= side <= _MOST_SIDE:
        raise InputError(f"The side must be {_LEAST_SIDE} to {_MOST_SIDE} pixels, not {side}.")
    centres = np.empty((0, 2))
    for centre in random.uniform(margin, side - margin, (int(8 * (side / spacing) ** 2), 2)):
        if np.all(np.hypot(*(centres - centre).T) > spacing):
            centres = np.vstack([centres, centre])
    return centres


def oval(
    random: np.random.Generator, side: int, centre: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray]:
    from skimage.draw import ellipse  # slow to import

    stretch, angle = random.uniform(1, 1.2), random.uniform(0, np.pi)
    return ellipse(*centre, radius * stretch, radius / stretch, (side, side), angle)


def field(random: np.random.Generator, side: int, grain: float) -> np.ndarray:
    field = ndimage.gaussian_filter(random.normal(size=(side, side)), grain)
    return field / field.std()
