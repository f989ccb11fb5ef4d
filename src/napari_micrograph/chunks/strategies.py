"""How a declared method meets data of any size."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from napari_micrograph.chunks.drivers import map_by_frame, map_tiles
from napari_micrograph.chunks.inputs import prepare_inputs
from napari_micrograph.chunks.tiling import Tile
from napari_micrograph.core import Fit, Method, Settings

_tile: ContextVar[Tile] = ContextVar("tile")


def current_tile() -> Tile:
    """Where the block that a `Local` or `FitThenApply` function is working on lies."""
    return _tile.get()


def _no_halo(settings: Settings) -> int:
    return 0


@dataclass(frozen=True)
class Local:
    """Each output pixel depends on the input within `halo` pixels, in its own plane.

    The function gets a tile and its halo. The halo stops at the image's border, so the function's
    own border rule holds there.
    """

    halo: Callable[[Settings], int] = _no_halo

    def run(self, method: Method, data: Sequence[Any], settings: Settings) -> tuple[Any, list[Fit]]:
        function = partial(_apply, method, dict(settings))
        return map_tiles(function, *prepare_inputs(method, data), halo=self.halo(settings)), []


@dataclass(frozen=True)
class FitThenApply:
    """Settings left at ``None`` are estimated once per frame; the rest is `Local`.

    ``fit(*images, settings)`` gets a whole plane or volume, possibly lazy, and reads it with
    `gather_tiles` or `sample_windows`.
    """

    fit: Callable[..., Fit]
    halo: Callable[[Settings], int] = _no_halo

    def run(self, method: Method, data: Sequence[Any], settings: Settings) -> tuple[Any, list[Fit]]:
        if not _needs_fit(settings):
            return Local(self.halo).run(method, data, settings)
        images = prepare_inputs(method, data)
        frames = [where for where, _ in images[0].frames()]
        fits = [self.fit(*(image.select(where) for image in images), settings) for where in frames]
        fitted = [settings.model_copy(update=fit.values) for fit in fits]
        functions = [partial(_apply, method, dict(own)) for own in fitted]
        return map_by_frame(functions, *images, halo=max(map(self.halo, fitted))), fits


@dataclass(frozen=True)
class Objects:
    """Results reach across tiles, so the function gets all of the data and joins them itself.

    It works through `gather_tiles`, `map_tiles`, `two_passes` and `components`. An optional
    ``fit(*data, settings)`` first estimates the settings that were left at ``None``.
    """

    fit: Callable[..., Fit] | None = None

    def run(self, method: Method, data: Sequence[Any], settings: Settings) -> tuple[Any, list[Fit]]:
        inputs = prepare_inputs(method, data)
        fits = [self.fit(*inputs, settings)] if self.fit and _needs_fit(settings) else []
        return method.function(
            *inputs, **{**dict(settings), **(fits[0].values if fits else {})}
        ), fits


def _needs_fit(settings: Settings) -> bool:
    return any(value is None for _, value in settings)


def _apply(
    method: Method, settings: Mapping[str, Any], tile: Tile, *blocks: np.ndarray
) -> np.ndarray:
    _tile.set(tile)
    return method.function(*blocks, **settings)[tile.inner]
