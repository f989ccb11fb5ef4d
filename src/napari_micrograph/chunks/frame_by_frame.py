"""A strategy for methods that reach across tiles and estimate their settings per frame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from napari_micrograph.chunks.inputs import prepare_inputs
from napari_micrograph.core import Fit, Method, Micrograph, Settings

_fit: ContextVar[Fit] = ContextVar("fit")


def current_fit() -> Fit:
    """The fit of the frame that a `FrameByFrame` function is working on."""
    return _fit.get()


@dataclass(frozen=True)
class FrameByFrame:
    """Like `Objects`, but `fit` and the function get one plane or volume at a time.

    Further inputs are tables of points. A result may have a new first axis for its steps.
    `check` sees all frames before any is read, and can refuse them. With `ids_run_on`, each
    frame's labels continue from those of the frame before.
    """

    fit: Callable[..., Fit]
    check: Callable[[Micrograph, Settings], None] | None = None
    ids_run_on: bool = False

    def run(self, method: Method, data: Sequence[Any], settings: Settings) -> tuple[Any, list[Fit]]:
        image, *tables = prepare_inputs(method, data)
        if self.check:
            self.check(image, settings)
        results, fits = [], []
        for where, frame in image.frames():
            inputs = [frame, *(_rows_in_frame(table, where) for table in tables)]
            fits.append(self.fit(*inputs, settings))
            _fit.set(fits[-1])
            results.append(method.function(*inputs, **{**dict(settings), **fits[-1].values}))
        if self.ids_run_on:
            results = list(_numbered_on(results))
        is_estimated = any(fit.values or fit.evidence is not None for fit in fits)
        return _joined(results, image), fits if is_estimated else []


def _numbered_on(frames: Sequence[Micrograph]) -> Iterator[Micrograph]:
    yield frames[0]
    last_id = np.int32(0)
    for before, labels in pairwise(frames):
        last_id = last_id + before.data.max()
        yield labels.with_data(labels.data + last_id * (labels.data > 0))


def _rows_in_frame(table: Any, where: Mapping[str, int]) -> Any:
    """A table without a frame's column holds for every frame."""
    if table is None:
        return None
    from napari_micrograph.core.tables import axis_column  # pandas is slow to import

    for axis, index in where.items():
        if axis_column(axis) in table:
            table = table[table[axis_column(axis)] == index]
    return table


def _joined(results: Sequence[Any], image: Micrograph) -> Any:
    first = results[0]
    if isinstance(first, tuple):
        return type(first)(*(_joined(parts, image) for parts in zip(*results, strict=True)))
    if not isinstance(first, Micrograph):
        return first and max(results)
    frames = {axis: n for axis, n in image.sizes.items() if axis not in first.axes}
    if not frames:
        return first
    # A frame that stopped early stays as it is while the others go on.
    steps = np.arange(max(result.shape[0] for result in results))
    arrays = [
        r.data if r.shape[0] == len(steps) else r.data[steps.clip(max=r.shape[0] - 1)]
        for r in results
    ]
    stacked = np.stack(arrays).reshape(*frames.values(), *arrays[0].shape)
    axes = "".join(axis for axis in first.axes if axis not in image.axes)
    axes += "".join(axis for axis in image.axes if axis in frames or axis in first.axes)
    order = [("".join(frames) + first.axes).index(axis) for axis in axes]
    return first.with_data(stacked.transpose(order), axes)
