"""Running a network on one tile, with the result that the whole image would give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from napari_micrograph.chunks import Tile
from napari_micrograph.cnn.layouts import COARSEST, NEARBY, REACH, WINDOW, unpacked
from napari_micrograph.cnn.model import PixelClassifier

_PIECE = 1024  # the network takes at most this many pixels across, which bounds its memory
_SHAPE_STEP = 128  # JAX compiles once per shape, so shapes are rounded up

Box = Sequence[slice]


class Part(NamedTuple):
    """Pixels with channels last, and the position of the first in the whole plane."""

    pixels: np.ndarray
    origin: Sequence[int]

    def cut(self, box: Box, blank: float = np.nan) -> np.ndarray:
        """A copy of what lies in `box`, filled up with `blank`."""
        shape = [side.stop - side.start for side in box]
        out = np.full((*shape, *self.pixels.shape[2:]), blank, self.pixels.dtype)
        sources, targets = [], []
        for side, first, length in zip(box, self.origin, self.pixels.shape, strict=False):
            start = max(side.start, first)
            stop = max(start, min(side.stop, first + length))
            sources.append(slice(start - first, stop - first))
            targets.append(slice(start - side.start, stop - side.start))
        out[tuple(targets)] = self.pixels[tuple(sources)]
        return out


@dataclass(frozen=True)
class Predictor:
    """A tile function that gives probabilities along a last axis, NaN where the image is."""

    model: PixelClassifier
    gain: float
    zoom: float
    stride: int
    check: Callable[[], None] | None  # raises if the job is cancelled

    @property
    def halo(self) -> int:
        blur = 0 if self.zoom == 1 else 4 * ceil(max(self.zoom, 1 / self.zoom))
        return ceil(REACH[self.model.network] / self.zoom) + blur + self.stride - 1

    def __call__(self, tile: Tile, block: np.ndarray) -> np.ndarray:
        image = Part(self.model.normalised(np.atleast_3d(block), self.gain), tile.origin)
        box = [slice(side.start - side.start % self.stride, side.stop) for side in tile.core]
        found = np.empty((*(s.stop - s.start for s in box), len(self.model.classes)), np.float32)
        most = int((_PIECE - 2 * REACH[self.model.network] - COARSEST) / max(self.zoom, 1))
        for piece in product(*(_split(side, most) for side in box)):
            if self.check:
                self.check()
            at = [
                slice(p.start - b.start, p.stop - b.start) for p, b in zip(piece, box, strict=True)
            ]
            found[tuple(at)] = self._piece(image, piece, tile.whole)
        if self.stride > 1:
            rows, columns = (
                np.arange(side.start, side.stop) // self.stride * self.stride - wider.start
                for side, wider in zip(tile.core, box, strict=True)
            )
            found = found[np.ix_(rows, columns)]
        found[np.isnan(image.pixels[tile.inner][..., 0])] = np.nan
        return found

    def _piece(self, image: Part, box: Box, whole: Sequence[int]) -> np.ndarray:
        if self.zoom == 1:
            return self._network(image.cut, box, whole)
        zoomed = [ceil(length * self.zoom) for length in whole]
        margin = ceil(self.zoom) + 1
        inner = [
            slice(floor(side.start * self.zoom) - margin, ceil(side.stop * self.zoom) + margin)
            for side in box
        ]
        inner = [slice(max(0, s.start), min(n, s.stop)) for s, n in zip(inner, zoomed, strict=True)]
        found = self._network(lambda part: resampled(image, part, self.zoom), inner, zoomed)
        return resampled(Part(found, [side.start for side in inner]), box, 1 / self.zoom)

    def _network(
        self, read: Callable[[Box], np.ndarray], box: Box, whole: Sequence[int]
    ) -> np.ndarray:
        from napari_micrograph.cnn.networks import probabilities  # JAX is slow to import

        model, outer = self.model, []
        beyond = WINDOW // 2 if model.network == "published" else 0  # windows overhang the border
        for side, length in zip(box, whole, strict=True):
            # The network's coarse cells lie on one grid for the whole image.
            start = max(-beyond, side.start - REACH[model.network]) // COARSEST * COARSEST
            needed = min(length + beyond, side.stop + REACH[model.network]) - start
            outer.append(slice(start, start + ceil(needed / _SHAPE_STEP) * _SHAPE_STEP))
        weights, pixels = unpacked(model.layout, model.weights), read(outer)
        given = gaps_filled(pixels) if beyond else pixels
        found = np.asarray(probabilities(model.network, weights, given[None]))[0]
        if model.least_area:
            found = _without_specks(found, ~np.isnan(pixels[..., 0]), model.least_area)
        return Part(found, [side.start for side in outer]).cut(box)


def gaps_filled(pixels: np.ndarray) -> np.ndarray:
    """NaN replaced by the mean around it. The published net would take a border for an edge."""
    from scipy.ndimage import uniform_filter  # slow to import

    gaps = np.isnan(pixels)
    sums, shares = (
        uniform_filter(part.astype(float), WINDOW + 1, mode="constant", axes=(0, 1))
        for part in (np.nan_to_num(pixels), ~gaps)
    )
    return np.where(gaps, sums / np.maximum(shares, 1e-3), pixels).astype(np.float32)


def _without_specks(found: np.ndarray, known: np.ndarray, least_area: float) -> np.ndarray:
    """Background in place of what is much smaller than the objects that were labelled."""
    objects = (found[..., 0] < 0.5) & known
    found = found.copy()
    found[objects & (nearby_area(objects) < least_area)] = np.arange(found.shape[-1]) == 0
    return found


def nearby_area(objects: np.ndarray) -> np.ndarray:
    """How many of the pixels in the NEARBY square around each are set."""
    import cv2  # slow to import

    options = {"normalize": False, "borderType": cv2.BORDER_CONSTANT}
    return cv2.boxFilter(objects.view(np.uint8), -1, (NEARBY, NEARBY), **options)


def _split(side: slice, most: int) -> list[slice]:
    count = ceil((side.stop - side.start) / most)
    ends = np.linspace(side.start, side.stop, count + 1).astype(int).tolist()
    return [slice(*pair) for pair in pairwise(ends)]


def resampled(part: Part, box: Box, zoom: float) -> np.ndarray:
    """The `box` of the plane enlarged by `zoom`, linearly, and averaged if that shrinks it.

    Unlike a library's resizing, each value follows from its position in the whole plane alone.
    """
    known = ~np.isnan(part.pixels[..., :1])
    sums = np.concatenate([np.nan_to_num(part.pixels), known], axis=-1)
    radius = max(1, 1 / zoom)
    for side, first in zip(box, part.origin, strict=True):
        centres = (np.arange(side.start, side.stop) + 0.5) / zoom - 0.5
        total = np.zeros((len(centres), *sums.shape[1:]), np.float32)
        for step in range(ceil(2 * radius)):
            taps = np.floor(centres - radius).astype(int) + 1 + step
            shares = (1 - np.abs(taps - centres) / radius).clip(0).astype(np.float32)
            shares *= (taps >= first) & (taps < first + len(sums))
            total += shares[:, None, None] * sums.take(taps - first, axis=0, mode="clip")
        sums = np.ascontiguousarray(total.swapaxes(0, 1))
    with np.errstate(invalid="ignore"):
        return sums[..., :-1] / sums[..., -1:]
