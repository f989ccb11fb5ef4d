"""Runs an automaton over data of any size."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from napari_micrograph.automata.grid import Grid, cell_type
from napari_micrograph.automata.history import as_history, check_fits_in_memory
from napari_micrograph.chunks import Tile, loaded, map_tiles
from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.chunks.tiling import as_block
from napari_micrograph.chunks.wrapping import map_wrapped_tiles
from napari_micrograph.core import InputError, Micrograph

if TYPE_CHECKING:
    from napari_micrograph.automata.automaton import Automaton

# Tiles exchange their halos after going this far, which keeps the halos thin and Cancel prompt.
_ROUND_PIXELS = 16


class Evolution(NamedTuple):
    cells: Any
    history: Any
    steps: int


def evolve(
    automaton: "Automaton",
    cells: Any,
    steps: int,
    until_stable: bool,
    history: bool,
    settings: Mapping[str, Any],
) -> Evolution:
    """See `Automaton.run`."""
    if not isinstance(steps, Integral) or steps < 0:
        raise InputError(f"steps must be a whole number of at least 0, not {steps!r}.")
    given = dict(cells) if isinstance(cells, Mapping) else {"state": cells}
    images = {n: _as_image(v, automaton.dimensions) for n, v in given.items() if not np.isscalar(v)}
    if not images:
        raise InputError("At least one variable must be an array, which gives the grid its size.")
    samples = {name: as_block(np.empty(0, image.dtype)) for name, image in images.items()}
    engine = _Engine(automaton, cell_type(given | samples), _checked(automaton, settings))
    packed, frames = engine.pack(images, given), None
    if until_stable or history:
        packed, frames, steps = engine.watch(packed, steps, until_stable, history)
    else:
        packed = engine.advance(packed, steps)
    like = given[next(iter(images))]

    def as_given(image: Micrograph) -> Any:
        parts: dict[str, Any] = {name: engine.unpack(image, name) for name in given}
        if not isinstance(like, Micrograph):
            is_line = np.ndim(like) == 1
            parts = {n: part.data[..., 0, :] if is_line else part.data for n, part in parts.items()}
        return parts if isinstance(cells, Mapping) else parts["state"]

    return Evolution(as_given(packed), frames and as_given(frames), steps)


def _as_image(data: Any, dimensions: int) -> Micrograph:
    if not isinstance(data, Micrograph) and np.ndim(data) == 1:
        data = np.reshape(data, (1, -1))
        if dimensions > 1:
            raise InputError("A line of cells needs an automaton with dimensions=1.")
    image = as_micrograph(data, colour=dimensions == 2)
    if "S" in image.axes:
        raise InputError("Cells have no colour. Give one channel, or each as its own variable.")
    if dimensions == 3 and "Z" not in image.axes:
        raise InputError("An automaton in 3 dimensions needs a volume. For planes, use 2.")
    return image


def _checked(automaton: "Automaton", settings: Mapping[str, Any]) -> dict[str, Any]:
    wanted = [parameter for *_, parameters in automaton.phases for parameter in parameters]
    if unknown := settings.keys() - {p.name for p in wanted}:
        raise InputError(f"The rule has no setting {min(unknown)!r}. Make it a phase's parameter.")
    if missing := {p.name for p in wanted if p.default is p.empty} - settings.keys():
        raise InputError(f"The rule needs the setting {min(missing)!r}. Give it by name.")
    return dict(settings)


@dataclass(frozen=True)
class _Engine:
    """Works on one image: of the only variable, or with each cell's bytes as the last axis."""

    automaton: "Automaton"
    record: np.dtype
    settings: Mapping[str, Any]

    @property
    def names(self) -> tuple[str, ...]:
        return self.record.names or ()

    def pack(self, images: Mapping[str, Micrograph], given: Mapping[str, Any]) -> Micrograph:
        if len(self.names) == 1:
            return images[self.names[0]]
        numbers = {name: value for name, value in given.items() if name not in images}

        def pack_tile(tile: Tile, *blocks: np.ndarray) -> np.ndarray:
            cells = np.zeros(blocks[0].shape, self.record)
            for name, value in (*zip(images, blocks, strict=True), *numbers.items()):
                cells[name] = value
            return self._as_block(cells)

        return map_tiles(pack_tile, *images.values())

    def unpack(self, packed: Micrograph, name: str) -> Micrograph:
        if len(self.names) == 1:
            return packed
        return map_tiles(lambda tile, block: self._as_cells(block)[name], packed)

    def advance(self, packed: Micrograph, steps: int) -> Micrograph:
        radius, dimensions = self.automaton.radius, self.automaton.dimensions
        per_round = max(1, _ROUND_PIXELS // radius)
        mapper: Any = map_wrapped_tiles if self.automaton.border == "wrap" else map_tiles
        for done in range(0, max(steps, 1), per_round):
            count = min(per_round, steps - done)
            halo = (0,) * (dimensions == 1) + (count * radius,) * dimensions
            packed = mapper(partial(self._advance_tile, count), packed, halo=halo)
        return packed

    def watch(
        self, packed: Micrograph, steps: int, until_stable: bool, history: bool
    ) -> tuple[Micrograph, Micrograph | None, int]:
        """The last cells, their history if wanted, and the number of steps taken."""
        check_fits_in_memory(packed, self.record.itemsize, steps * history)
        packed, taken = self.advance(loaded(packed), 0), 0
        frames = np.empty(((steps + 1) * history, *packed.shape), packed.dtype)
        frames[:1] = packed.data
        while taken < steps:
            following = self.advance(packed, 1)
            if until_stable and self._are_equal(following.data, packed.data):
                break
            packed, taken = following, taken + 1
            frames[taken : taken + 1] = packed.data
        return packed, as_history(packed, frames[: taken + 1]) if history else None, taken

    def _advance_tile(self, steps: int, tile: Tile, block: np.ndarray) -> np.ndarray:
        cells = self._as_cells(block)
        grid = Grid(self.automaton, **{name: cells[name] for name in self.names})
        return self._as_block(grid.advance(steps, **self.settings).cells[tile.inner])

    def _are_equal(self, *blocks: np.ndarray) -> bool:
        these, those = map(self._as_cells, blocks)
        return all(np.array_equal(these[n], those[n], equal_nan=True) for n in self.names)

    def _as_cells(self, block: np.ndarray) -> np.ndarray:
        cells = block.view(self.record)
        return cells if len(self.names) == 1 else cells[..., 0]

    def _as_block(self, cells: np.ndarray) -> np.ndarray:
        return cells[self.names[0]] if len(self.names) == 1 else cells[..., None].view(np.uint8)
