"""A pyramid for a large image whose file has none, so that napari can show it at once."""

import threading
import weakref
from typing import Any

import napari
import numpy as np
from superqt.utils import ensure_main_thread

from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.core import Micrograph

_OVERVIEW_SIDE, _COARSEST_SIDE, _PIECE = 4096, 512, (1024, 8192)


def with_overview(image: Micrograph) -> list[Any]:
    """Fine levels read the file when they are in view. Coarse ones are filled in the background."""
    longest = max(image.sizes["Y"], image.sizes["X"])
    fine = max(1, ((longest - 1) // _OVERVIEW_SIDE).bit_length())
    data = as_micrograph(image)
    levels = [image.data, *(_strided(data, 2**level).data for level in range(1, fine))]
    if image.axes not in ("YX", "YXS"):  # a stack's overviews would not fit in memory
        return [*levels, _strided(data, 2**fine).data]
    overview = np.zeros(_strided(data, 2**fine).shape, image.dtype.newbyteorder("="))
    threading.Thread(
        target=_fill, args=(image, weakref.ref(overview), 2**fine), daemon=True
    ).start()
    levels.append(overview)
    while max(levels[-1].shape) > _COARSEST_SIDE:
        levels.append(levels[-1][::2, ::2])
    return levels


def _strided(image: Micrograph, stride: int) -> Micrograph:
    return image.select(dict.fromkeys("YX", slice(None, None, stride)))


def _fill(image: Micrograph, target: weakref.ref, stride: int) -> None:
    height, width = _PIECE
    for top in range(0, image.shape[0], height):
        if (overview := target()) is None:  # its layer is gone
            return
        for left in range(0, image.shape[1], width):
            part = np.asarray(image.data[top : top + height, left : left + width])[
                ::stride, ::stride
            ]
            overview[top // stride :, left // stride :][: part.shape[0], : part.shape[1]] = part
        if napari.current_viewer():
            _refresh(overview)


@ensure_main_thread
def _refresh(overview: np.ndarray) -> None:
    for layer in getattr(napari.current_viewer(), "layers", []):
        if layer.multiscale and any(level is overview for level in layer.data):
            layer.refresh()
