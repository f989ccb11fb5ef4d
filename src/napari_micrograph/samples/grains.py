"""Random grains, from which the simulated microstructures are built."""

import numpy as np
from scipy import ndimage

from napari_micrograph.core import InputError

_LEAST_SIDE, _MOST_SIDE = 32, 4096


def random_grains(random: np.random.Generator, side: int, count: int) -> np.ndarray:
    """Voronoi cells with wavy borders, numbered from 0."""
    from scipy.spatial import KDTree  # slow to import

    if not _LEAST_SIDE <= side <= _MOST_SIDE or not 1 <= count <= (side // 8) ** 2:
        raise InputError(
            f"Cannot draw {count} grains at a side of {side} pixels. Choose a side from "
            f"{_LEAST_SIDE} to {_MOST_SIDE}, and at least 8 × 8 pixels for each grain."
        )
    centres = random.uniform(0, side, (1, 2))
    while len(centres) < count:  # the loneliest of a few candidates, so that no grain is a sliver
        candidates = random.uniform(0, side, (6, 2))
        room = np.linalg.norm(candidates[:, None] - centres, axis=-1).min(axis=1)
        centres = np.vstack([centres, candidates[room.argmax()]])
    waves = [ndimage.zoom(random.normal(size=(9, 9)), side / 9) for _ in "yx"]
    positions = np.indices((side, side)) + 0.05 * side / np.sqrt(count) * np.array(waves)
    return KDTree(centres).query(np.moveaxis(positions, 0, -1))[1].astype(np.int32)
