"""Per-object sums over one tile, of a kind that can be merged with those of other tiles."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Tile
from napari_micrograph.chunks.runs import Runs, as_volume, find_runs, group_order
from napari_micrograph.core.kernel import kernel
from napari_micrograph.measure.calipers import hull_corners

# The columns of `Sums.geometry`. The first moments and the boxes are in the order z, y, x.
COUNT, BOUNDARY, FIRST_MOMENTS, SECOND_MOMENTS = 0, 1, 2, 5
SECOND_MOMENT_AXES = ((0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2))
# The columns of `Sums.intensity`.
FINITE, TOTAL, SQUARES, LEAST, GREATEST = range(5)


class Sums(NamedTuple):
    """A row per object."""

    geometry: np.ndarray
    box: np.ndarray  # the least and the greatest coordinates
    intensity: np.ndarray  # per channel


class TileSums(NamedTuple):
    frame: dict[str, int]
    labels: np.ndarray
    sums: Sums
    corners: np.ndarray  # of each object's convex hull, in 2D only
    corner_counts: np.ndarray


def empty_sums(objects: int, channels: int) -> Sums:
    box = np.empty((objects, 2, 3), np.int32)
    box[:, 0], box[:, 1] = np.iinfo(np.int32).max, -1
    intensity = np.zeros((objects, channels, 5))
    intensity[..., LEAST], intensity[..., GREATEST] = np.inf, -np.inf
    return Sums(np.zeros((objects, SECOND_MOMENTS + len(SECOND_MOMENT_AXES))), box, intensity)


def tile_sums(
    spacing: tuple[float, ...], tile: Tile, labels: np.ndarray, *channels: np.ndarray
) -> TileSums:
    """The sums over a tile's core. The blocks need a halo of 1."""
    # Beyond the image's border lies background.
    beyond = [
        (1 - i.start, 1 - (n - i.stop)) for i, n in zip(tile.inner, labels.shape, strict=True)
    ]
    framed = as_volume(np.pad(labels, beyond))
    runs = find_runs(labels[tile.inner])
    if (runs.value < 0).any():
        runs = Runs(*(column[runs.value > 0] for column in runs))
    objects, ids = pd.factorize(runs.value)
    sums = empty_sums(len(ids), len(channels))
    origin = np.array([0, *(core.start for core in tile.core)][-3:])
    directions, weights = _crofton(spacing)
    _add_geometry(runs, objects, framed, origin, directions, weights, sums)
    for number, channel in enumerate(channels):
        rows = np.array(channel[tile.inner], order="C").reshape(-1, framed.shape[2] - 2)
        _add_intensity(runs, objects, rows, sums.intensity[:, number])
    hulls = (np.empty((0, 2), np.int32), np.zeros(len(ids), np.int64))
    if labels.ndim == 2:
        hulls = hull_corners(runs, *group_order(objects, len(ids)), origin[1], origin[2])
    return TileSums(tile.frame, ids.astype(np.int64), sums, *hulls)


@cache
def _crofton(spacing: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Steps to neighbours, and the boundary that an object has for each step that leaves it.

    By Crofton's formula, a boundary's size follows from how often lines cross it. Each step stands
    for the directions that are closer to it than to any other step.
    """
    dimensions = len(spacing)
    steps = np.array([s for s in product((-1, 0, 1), repeat=dimensions) if s > (0,) * dimensions])
    lengths = np.linalg.norm(steps * spacing, axis=1)
    share = (np.arange(7200) + 0.5) / 7200
    if dimensions == 2:
        directions = np.stack([np.cos(np.pi * share), np.sin(np.pi * share)])
    else:  # a spiral that covers half the sphere evenly
        angle, radius = np.pi * (3 - np.sqrt(5)) * np.arange(len(share)), np.sqrt(1 - share**2)
        directions = np.stack([share, radius * np.cos(angle), radius * np.sin(angle)])
    nearest = np.abs(steps * spacing / lengths[:, None] @ directions).argmax(axis=0)
    shares = np.bincount(nearest, minlength=len(steps)) / len(share)
    weights = (np.pi if dimensions == 2 else 4) * shares * np.prod(spacing) / lengths
    return np.pad(steps, ((0, 0), (3 - dimensions, 0))), weights


@kernel
def _add_geometry(
    runs: Runs,
    objects: np.ndarray,
    framed: np.ndarray,
    origin: np.ndarray,
    directions: np.ndarray,
    weights: np.ndarray,
    sums: Sums,
) -> None:
    geometry, box, _ = sums
    depth, height, width = framed.shape
    flat = framed.ravel()
    steps = (directions[:, 0] * height + directions[:, 1]) * width + directions[:, 2]
    for run, i in enumerate(objects):
        plane, row = divmod(runs.row[run], height - 2)
        start, count, label = runs.start[run], runs.stop[run] - runs.start[run], runs.value[run]
        first = ((plane + (depth > 1)) * height + row + 1) * width + start + 1
        for k in range(len(steps)):
            exits = 0
            for j in range(first + steps[k], first + steps[k] + count):
                exits += flat[np.uint64(j)] != label
            geometry[i, BOUNDARY] += weights[k] * exits
        low = (origin[0] + plane, origin[1] + row, origin[2] + start)
        middle = (float(low[0]), float(low[1]), low[2] + (count - 1) / 2)
        geometry[i, COUNT] += count
        for axis in range(3):
            geometry[i, FIRST_MOMENTS + axis] += count * middle[axis]
            box[i, 0, axis] = min(box[i, 0, axis], low[axis])
            box[i, 1, axis] = max(box[i, 1, axis], low[axis] + (count - 1) * (axis == 2))
        for k, (a, b) in enumerate(SECOND_MOMENT_AXES):
            geometry[i, SECOND_MOMENTS + k] += count * middle[a] * middle[b]
        geometry[i, -1] += (float(count) ** 3 - count) / 12  # the spread along the run itself


@kernel
def _add_intensity(runs: Runs, objects: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    for run, i in enumerate(objects):
        count, total, squares, least, greatest = 0, 0.0, 0.0, sums[i, LEAST], sums[i, GREATEST]
        for x in range(runs.start[run], runs.stop[run]):
            value = np.float64(rows[runs.row[run], x])
            if np.isfinite(value):
                count, total, squares = count + 1, total + value, squares + value * value
                least, greatest = min(least, value), max(greatest, value)
        sums[i, FINITE] += count
        sums[i, TOTAL] += total
        sums[i, SQUARES] += squares
        sums[i, LEAST], sums[i, GREATEST] = least, greatest


@kernel
def add_sums(part: Sums, rows: np.ndarray, whole: Sums) -> None:
    """Merge a tile's sums into the `rows` of the whole image's."""
    for i, row in enumerate(rows):
        for k in range(part.geometry.shape[1]):
            whole.geometry[row, k] += part.geometry[i, k]
        for axis in range(3):
            whole.box[row, 0, axis] = min(whole.box[row, 0, axis], part.box[i, 0, axis])
            whole.box[row, 1, axis] = max(whole.box[row, 1, axis], part.box[i, 1, axis])
        for channel in range(part.intensity.shape[1]):
            own, merged = part.intensity[i, channel], whole.intensity[row, channel]
            for k in (FINITE, TOTAL, SQUARES):
                merged[k] += own[k]
            merged[LEAST] = min(merged[LEAST], own[LEAST])
            merged[GREATEST] = max(merged[GREATEST], own[GREATEST])
