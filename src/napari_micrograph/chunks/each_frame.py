"""The strategy for methods that reach across tiles and need a fit per frame."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from napari_micrograph.chunks.inputs import prepare_inputs
from napari_micrograph.chunks.strategies import Objects
from napari_micrograph.core import Fit, Method, Settings

_fit: ContextVar[Fit] = ContextVar("fit")


def current_fit() -> Fit:
    """The fit of the frame that an `EachFrame` function is working on."""
    return _fit.get()


@dataclass(frozen=True)
class EachFrame(Objects):
    """`Objects` for one image, where `fit` and the function get a plane or volume at a time.

    `fit` runs even if no setting is ``None``. The function returns one label image. With
    `ids_run_on`, each frame's labels continue from those of the frame before.
    """

    ids_run_on: bool = False

    def run(self, method: Method, data: Sequence[Any], settings: Settings) -> tuple[Any, list[Fit]]:
        assert self.fit
        (image,) = prepare_inputs(method, data)
        frames: list[Any] = []
        fits, last_id = [], np.int32(0)
        for _, frame in image.frames():
            fits.append(self.fit(frame, settings))
            _fit.set(fits[-1])
            labels = method.function(frame, **{**dict(settings), **fits[-1].values})
            if not frames and labels.axes == image.axes:
                return labels, fits
            frames.append(labels.data)
            if self.ids_run_on:
                frames[-1] = labels.data + last_id * (labels.data > 0)
                last_id = last_id + labels.data.max()
        order = [axis for axis in image.sizes if axis not in labels.axes] + list(labels.axes)
        stacked = np.stack(frames).reshape([image.sizes[axis] for axis in order])
        axes = "".join(image.sizes)
        return image.with_data(stacked.transpose([order.index(a) for a in axes]), axes), fits
