"""Features of a sample of pixels, chosen by position and so not by chunks."""

from functools import partial

import numpy as np

from napari_micrograph.chunks import Tile, gather_tiles, loaded
from napari_micrograph.chunks.lottery import drawn
from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.core.intensities import check_single_precision
from napari_micrograph.filters.hot_pixels import typical_windows
from napari_micrograph.thresholds.pixel_model import feature_halo, pixel_features

_ANYWHERE, _PER_CLASS = 10_000, 5_000
_MOST_CLASSES = 32
_CELL = 256


def sample_anywhere(image: Micrograph, sigma: float, seed: int) -> np.ndarray:
    """A row of finite features per sampled pixel."""
    windows = typical_windows(image, side=512, count=16)
    check_single_precision(windows)
    parts = []
    for window in windows:
        rows = pixel_features(window, sigma)
        rows = rows[np.isfinite(rows).all(axis=-1)]
        parts.append(rows[drawn(np.arange(len(rows)), _ANYWHERE // len(windows), seed)])
    return np.concatenate(parts, dtype=float)


def sample_painted(
    image: Micrograph, labels: Micrograph, sigma: float, seed: int
) -> dict[int, np.ndarray]:
    """The same for each painted class. Only the surroundings of the strokes are read."""
    grid = tuple(image.sizes.values())
    if labels.shape != grid:
        raise InputError(
            f"The labels have the shape {labels.shape}, but the image's pixels {grid}. "
            "Paint one layer for all channels."
        )
    found = np.concatenate(gather_tiles(partial(_painted, seed), labels))
    places, classes = found[_thinned(found, seed)].T
    if len(np.unique(classes)) < 2:
        raise InputError("Paint at least two classes, the background among them.")
    features = _features_at(image, np.column_stack(np.unravel_index(places, grid)), sigma)
    known = np.isfinite(features).all(axis=1)
    return {int(c): features[known & (classes == c)] for c in np.unique(classes)}


def _painted(seed: int, tile: Tile, block: np.ndarray) -> np.ndarray:
    """A row per sampled pixel: its place in scan order and its class."""
    y, x = np.nonzero(block > 0)
    row = tile.frame_number * tile.whole[0] + y + tile.origin[0]
    found = np.column_stack([row * tile.whole[1] + x + tile.origin[1], block[y, x].astype(int)])
    return found[_thinned(found, seed)]


def _thinned(found: np.ndarray, seed: int) -> np.ndarray:
    classes = np.unique(found[:, 1])
    if len(classes) > _MOST_CLASSES:
        raise InputError(
            f"Paint at most {_MOST_CLASSES} classes: a label per kind, not per object."
        )
    members = (np.flatnonzero(found[:, 1] == label) for label in classes)
    kept = [rows[drawn(found[rows, 0], _PER_CLASS, seed)] for rows in members]
    return np.concatenate([np.empty(0, int), *kept])


def _features_at(image: Micrograph, positions: np.ndarray, sigma: float) -> np.ndarray:
    cell = np.array([1] * (positions.shape[1] - 2) + [_CELL] * 2)
    corners, cell_of = np.unique(positions // cell * cell, axis=0, return_inverse=True)
    halo, parts = feature_halo(sigma), []
    for number, (*frame, top, left) in enumerate(corners.tolist()):
        y, x = (slice(max(0, start - halo), start + _CELL + halo) for start in (top, left))
        crop = loaded(image.select(dict(zip(image.sizes, (*frame, y, x), strict=True))))
        rows, columns = positions[cell_of == number, -2:].T
        check_single_precision([crop.data])
        parts.append(pixel_features(as_block(crop.data), sigma)[rows - y.start, columns - x.start])
    return np.concatenate(parts, dtype=float)[np.argsort(cell_of, kind="stable").argsort()]
