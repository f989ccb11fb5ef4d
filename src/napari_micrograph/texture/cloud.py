"""The patches of an image as a cloud of points."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.texture.descriptors import Cells, patch_sigma
from napari_micrograph.texture.peaks import Peaks, density_peaks
from napari_micrograph.texture.planes import weighted_blur

MOST_PATCHES = 3000
_DIMENSIONS = 6
_LEAST_STRIDE = 3  # in cells; the same for all patch sizes, so that their clouds share places
RIDGE = 1e-4  # added to variances, so that a constant descriptor does no harm


class Cloud(NamedTuple):
    """Patches of one size, sampled on a grid. Arrays have a row per patch."""

    patch: int
    stride: int  # in pixels
    places: np.ndarray  # the window, and the row and column of the centre in pixels
    descriptors: np.ndarray
    lamellar: np.ndarray
    points: np.ndarray
    peaks: Peaks


def grid_places(usable: list[np.ndarray], least_stride: int) -> tuple[np.ndarray, int]:
    """The window, row and column of evenly spaced usable places, and their stride."""
    stride = max(least_stride, int(np.ceil(np.sqrt(sum(map(np.sum, usable)) / MOST_PATCHES))))
    for step in (stride, 1):  # the grid can miss a small region
        places = [np.argwhere(mask[step // 2 :: step, step // 2 :: step]) for mask in usable]
        if any(map(len, places)):
            break
    rows = [np.insert(yx * step + step // 2, 0, i, axis=1) for i, yx in enumerate(places)]
    return np.vstack(rows)[: 2 * MOST_PATCHES], step


def values_at(arrays: list[np.ndarray], places: np.ndarray) -> np.ndarray:
    return np.concatenate([a[tuple(places[places[:, 0] == i, 1:].T)] for i, a in enumerate(arrays)])


def as_map(cloud: Cloud, values: np.ndarray) -> np.ndarray:
    """A value per patch laid out as windows, rows and columns, with NaN where there is none."""
    index = cloud.places // (1, cloud.stride, cloud.stride)
    grid = np.full(index.max(axis=0) + 1, np.nan)
    grid[tuple(index.T)] = values
    return grid


def border_share(cloud: Cloud, labels: np.ndarray) -> float:
    """The share of neighbouring patches whose labels differ."""
    grid = as_map(cloud, labels)
    return sum(np.sum(np.abs(np.diff(grid, axis=axis)) > 0) for axis in (1, 2)) / (2 * len(labels))


def descriptor_cloud(windows: list[Cells], patch: int) -> Cloud:
    sigma, side = patch_sigma(patch), windows[0].side
    pooled = [weighted_blur(cells.broad, cells.weights, sigma) for cells in windows]
    fullest = max(cells.weights.max() for cells in windows)
    usable = [cells.weights >= fullest for cells in windows]
    places, stride = grid_places(usable, _LEAST_STRIDE)
    descriptors = values_at(pooled, places).astype(float)
    steps = _neighbour_differences(pooled, usable, places, max(1, int(2.5 * sigma)))
    points = _slow_factors(descriptors, steps)
    lamellar = values_at([weighted_blur(c.lamellar, c.weights, sigma) for c in windows], places)
    centres = places * (1, side, side) + (0, side // 2, side // 2)
    return Cloud(
        patch, stride * side, centres, descriptors, lamellar.max(1), points, density_peaks(points)
    )


def _neighbour_differences(
    pooled: list[np.ndarray], usable: list[np.ndarray], places: np.ndarray, lag: int
) -> np.ndarray:
    """How each patch differs from the next one below it and to its right."""
    ends = np.array([mask.shape for mask in usable])[places[:, 0]]
    differences = []
    for step in ((0, lag, 0), (0, 0, lag)):
        pairs = places[((places + step)[:, 1:] < ends).all(axis=1)]
        pairs = pairs[values_at(usable, pairs + step)]
        differences.append(values_at(pooled, pairs + step) - values_at(pooled, pairs))
    return np.vstack(differences).astype(float)


def _slow_factors(descriptors: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The combinations that vary most over the image and least between neighbours.

    Neighbours are mostly of one class, so their differences show the scatter within a class without
    any labels. In these units every class is a blob about 1 wide, however busy its texture.
    """
    from scipy.linalg import eigh  # slow to import

    centred, ridge = descriptors - descriptors.mean(axis=0), RIDGE * np.eye(descriptors.shape[1])
    within, calm = ridge, steps
    for _ in range(3 if len(steps) else 0):  # drop the pairs that straddle a border
        within = calm.T @ calm / (2 * len(calm)) + ridge
        sizes = (steps @ np.linalg.inv(within) * steps).sum(axis=1)
        calm = steps[sizes <= np.quantile(sizes, 0.75)]
    factors = eigh(centred.T @ centred / len(centred), within)[1]
    return centred @ factors[:, : -_DIMENSIONS - 1 : -1]
