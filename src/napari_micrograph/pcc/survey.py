"""The graph's nodes: the features of painted pixels, and of a sample of the others."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from napari_micrograph.chunks import Tile, loaded, run_threads, sample_windows
from napari_micrograph.chunks.memory import remembered
from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.core import Micrograph
from napari_micrograph.pcc.colours import Colours, is_valid
from napari_micrograph.pcc.features import FEATURE_REACH, feature_planes
from napari_micrograph.pcc.refine import mean_step, squared_steps
from napari_micrograph.pcc.strokes import Strokes, check_classes
from napari_micrograph.texture.scaling import repaired

MOST_WHOLE_PIXELS = 2**21  # up to here, a plane's features are all kept in memory
_SEEDS_PER_CLASS, _SAMPLED_NODES, _SAMPLED_COLOURS = 300, 3000, 20_000
_WINDOW, _STROKE_WINDOWS, _SAMPLE_WINDOWS = 256, 24, 16


class Survey(NamedTuple):
    """The nodes of the graph, the seeds first."""

    colours: Colours
    names: list[str]
    nodes: np.ndarray  # nodes × features
    seeds: Strokes
    edge_size: float  # the mean squared step between adjacent pixels
    whole: dict[str, np.ndarray] | None  # the features of every pixel, if the image is small


def is_small_plane(image: Micrograph) -> bool:
    return len(image.sizes) == 2 and prod(image.sizes.values()) <= MOST_WHOLE_PIXELS


def survey(image: Micrograph, strokes: Strokes, seed: int) -> Survey | None:
    """None if no pixel has a value. Of a large image, only a few windows are read."""
    small = is_small_plane(image)
    everything = np.arange(len(strokes.teams))
    windows = [(loaded(image).data, everything, (0, 0))] if small else _windows(image, strokes)
    blocks = [np.atleast_3d(as_block(block)) for block, _, _ in windows]
    pixels = np.vstack(
        [_some_pixels(repaired(block), _SAMPLED_COLOURS // len(blocks)) for block in blocks]
    )
    if not len(pixels):
        return None
    colours = Colours.of(pixels)
    whole = None
    if small:
        whole = remembered(lambda: feature_planes(colours.planes(blocks[0]), colours.names), blocks)

    def read(number: int) -> tuple[Any, ...]:
        _, painted, origin = windows[number]
        planes = colours.planes(blocks[number])
        features, valid = whole or feature_planes(planes, colours.names), is_valid(planes)
        at = np.ravel_multi_index((strokes.places[painted, -2:] - origin).T, valid.shape)
        painted, at = painted[valid.flat[at]], at[valid.flat[at]]
        free, random = np.flatnonzero(valid), np.random.default_rng([seed, number])
        free = random.choice(free, min(len(free), _SAMPLED_NODES // len(blocks)), replace=False)
        rows = np.column_stack([plane.take(np.append(at, free)) for plane in features.values()])
        step = mean_step(*squared_steps(planes))
        return painted, rows[: len(at)], rows[len(at) :], step, list(features)

    painted, seeded, free, steps, names = zip(*run_threads(read, range(len(blocks))), strict=True)
    seeds, rows = _usable_seeds(strokes, np.concatenate(painted))
    nodes = np.vstack([np.vstack(seeded)[rows], *free])
    edge_size = float(np.average(steps, weights=[len(part) for part in free]))
    return Survey(colours, names[0], nodes, seeds, edge_size, whole)


def _some_pixels(block: np.ndarray, count: int) -> np.ndarray:
    pixels = block.reshape(-1, block.shape[-1])
    if block.dtype.kind == "f":
        pixels = pixels[np.isfinite(pixels).all(axis=1)]
    return pixels[:: len(pixels) // count | 1].astype(float)


def _windows(image: Micrograph, strokes: Strokes) -> list[tuple[np.ndarray, np.ndarray, Any]]:
    """Blocks, each with the indices of the strokes' pixels in it and the position of its corner."""
    axes = "".join(image.sizes)
    sides = np.array([_WINDOW if axis in "YX" else 1 for axis in axes])
    cells, cell_of = np.unique(strokes.places // sides, axis=0, return_inverse=True)
    most = max(2, _STROKE_WINDOWS // len(strokes.classes))
    chosen = {
        cell
        for team in range(len(strokes.classes))
        for cell in list(dict.fromkeys(cell_of[strokes.teams == team].tolist()))[:most]
    }
    windows = []
    for cell in sorted(chosen):
        corner = dict(zip(axes, (cells[cell] * sides).tolist(), strict=True))
        core = tuple(slice(corner[axis], corner[axis] + _WINDOW) for axis in "YX")
        tile = Tile.of_plane((image.sizes["Y"], image.sizes["X"])).around(core, FEATURE_REACH)
        block = loaded(image.select(corner | dict(zip("YX", tile.outer, strict=True))))
        windows.append((block.data, np.flatnonzero(cell_of == cell), tile.origin))
    samples = sample_windows(image, _WINDOW, _SAMPLE_WINDOWS)
    return windows + [(block, np.empty(0, int), (0, 0)) for block in samples]


def _usable_seeds(strokes: Strokes, found: np.ndarray) -> tuple[Strokes, np.ndarray]:
    """The first few of each class among the pixels `found`, and their places in `found`."""
    order = found.argsort()
    present, teams = np.unique(strokes.teams[found[order]], return_inverse=True)
    check_classes(strokes.classes[present], " on pixels that have a value")
    kept = np.concatenate(
        [np.flatnonzero(teams == team)[:_SEEDS_PER_CLASS] for team in range(len(present))]
    )
    rows = order[kept]
    return Strokes(strokes.classes[present], strokes.places[found[rows]], teams[kept]), rows
