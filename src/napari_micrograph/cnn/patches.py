"""The labelled parts of the training images, read into memory. The rest is never read."""

from collections.abc import Iterator
from itertools import chain, islice, product, zip_longest
from typing import NamedTuple

import numpy as np

from napari_micrograph.chunks import Tile, gather_tiles, loaded
from napari_micrograph.chunks.channels import channel_count
from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.cnn.examples import Example
from napari_micrograph.core import InputError, current_job

UNLABELLED = -1
MOST_CLASSES = 32
_CELL, _MARGIN = 512, 64
_MOST_CELLS = 160  # about as many pixels as a training sees; fewer if they take more memory


class Patch(NamedTuple):
    """A cell of a plane, with a margin."""

    plane: tuple[int, int]  # the number of the example, and of the plane within it
    origin: tuple[int, int]
    pixels: np.ndarray  # with channels last
    classes: np.ndarray  # the class of each pixel, or UNLABELLED
    core: tuple[slice, slice]  # the cell itself


class _Cell(NamedTuple):
    example: int
    plane: int
    top: int
    left: int


def read_patches(
    examples: list[Example], zooms: list[float], *, blank_too: bool, seed: int
) -> list[Patch]:
    """The cells that hold labels and, if `blank_too`, the others of their planes."""
    by_class: dict[int, set[_Cell]] = {}
    for number, example in enumerate(examples):
        for value, *place in chain.from_iterable(gather_tiles(_painted_cells, example.painted)):
            by_class.setdefault(value - example.from_polygons, set()).add(_Cell(number, *place))
    check_class_count(len(by_class))
    groups = [sorted(cells) for _, cells in sorted(by_class.items())]
    if blank_too:
        groups.append(list(_all_cells(examples, {cell[:2] for cell in chain(*groups)})))
    random = np.random.default_rng(seed)
    shuffled = [
        [cells[i] for i in random.permutation(len(cells))[:_MOST_CELLS]] for cells in groups
    ]
    # The classes take turns, so that a rare one keeps its cells when there are too many.
    in_turns = dict.fromkeys(filter(None, chain(*zip_longest(*shuffled))))
    sizes = [
        max(1, channel_count(e.image) / 3) * max(1, z) ** 2
        for e, z in zip(examples, zooms, strict=True)
    ]
    fitting = np.sum(np.cumsum([sizes[cell.example] for cell in in_turns]) <= _MOST_CELLS)
    cells = sorted(islice(in_turns, max(int(fitting), len(groups))))
    return [_read(examples[cell.example], cell) for cell in cells]


def check_class_count(count: int) -> None:
    if count > MOST_CLASSES:
        raise InputError(
            f"The labels hold more than {MOST_CLASSES} classes. Use one label per kind of region, "
            "not one per object."
        )


def _painted_cells(tile: Tile, block: np.ndarray) -> list[tuple[int, ...]]:
    if block.min() < 0:
        raise InputError("Labels cannot be negative. Use 0 for unlabelled pixels.")
    found: list[tuple[int, ...]] = []
    (top, left), (rows, columns) = tile.origin, tile.core
    for y, x in product(*(range(s.start // _CELL * _CELL, s.stop, _CELL) for s in (rows, columns))):
        part = block[max(0, y - top) : y - top + _CELL, max(0, x - left) : x - left + _CELL]
        values = np.unique(part[part != 0])
        check_class_count(len(values))
        found += [(int(value), tile.frame_number, y, x) for value in values]
    return found


def _all_cells(examples: list[Example], labelled: set[tuple[int, ...]]) -> Iterator[_Cell]:
    """An image of one plane counts even without labels, but a stack's other planes do not."""
    single = {(n, 0) for n, e in enumerate(examples) if np.prod(e.painted.shape[:-2]) == 1}
    for number, plane in sorted(labelled | single):
        sizes = examples[number].image.sizes
        for top, left in product(*(range(0, sizes[axis], _CELL) for axis in "YX")):
            yield _Cell(number, plane, top, left)


def _read(example: Example, cell: _Cell) -> Patch:
    current_job().check()
    others = {axis: size for axis, size in example.image.sizes.items() if axis not in "YX"}
    index = map(int, np.unravel_index(cell.plane, tuple(others.values())))
    y, x = (slice(max(0, n - _MARGIN), n + _CELL + _MARGIN) for n in (cell.top, cell.left))
    where: dict[str, int | slice] = dict(zip(others, index, strict=True))
    where |= {"Y": y, "X": x}
    pixels, painted = (as_block(loaded(part.select(where)).data) for part in example[:2])
    pixels = np.atleast_3d(pixels)
    is_labelled = (painted > 0) & np.isfinite(pixels).all(axis=-1)
    classes = np.where(is_labelled, painted.astype(np.int64) - example.from_polygons, UNLABELLED)
    top, left = cell.top - y.start, cell.left - x.start
    core = slice(top, top + _CELL), slice(left, left + _CELL)
    small = classes.astype(np.min_scalar_type(-classes.max(initial=0) - 1))
    return Patch((cell.example, cell.plane), (y.start, x.start), pixels, small, core)


def rescaled(patch: Patch, gain: float, zoom: float) -> Patch:
    """The patch at another bit depth and pixel size."""
    import cv2  # slow to import

    if gain != 1:
        patch = patch._replace(pixels=patch.pixels * np.float32(gain))
    if zoom == 1:
        return patch
    height, width = (max(1, round(side * zoom)) for side in patch.classes.shape)
    blend = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    planes = np.moveaxis(patch.pixels, -1, 0).astype(np.float32)
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for new, old in zip((height, width), patch.classes.shape, strict=True)
    )
    y, x = (slice(int(side.start * zoom), int(side.stop * zoom)) for side in patch.core)
    return Patch(
        patch.plane,
        (round(patch.origin[0] * zoom), round(patch.origin[1] * zoom)),
        np.dstack([cv2.resize(plane, (width, height), interpolation=blend) for plane in planes]),
        patch.classes[np.ix_(rows, columns)],
        (y, x),
    )
