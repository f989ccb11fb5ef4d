"""The costly part of a fit, which depends on neither the cut nor the number of classes."""

from math import prod

import numpy as np

from napari_micrograph.chunks import run_threads, sample_windows
from napari_micrograph.core import Micrograph
from napari_micrograph.texture.cloud import Cloud, descriptor_cloud
from napari_micrograph.texture.descriptors import Cells, Find, cell_side, describe
from napari_micrograph.texture.model import Form
from napari_micrograph.texture.raw_patches import raw_cloud
from napari_micrograph.texture.scaling import standardised, typical_scale

_WHOLE_SIDE = 1536
_WINDOW_SIDE, _WINDOWS = 384, 16


def texture_windows(image: Micrograph) -> list[np.ndarray]:
    """All of a small image, or windows spread over a large one."""
    if prod(image.sizes.values()) <= _WHOLE_SIDE**2:
        return sample_windows(image, max(image.shape), _WINDOWS)
    return sample_windows(image, _WINDOW_SIDE, _WINDOWS)


class Survey:
    """Sampled windows, with their descriptors and clouds computed on first use."""

    def __init__(self, windows: list[np.ndarray], form: Form, find: Find) -> None:
        self.windows, self.form, self.find = windows, form, find
        self.mean, self.spread = typical_scale(windows)
        self.colours = np.atleast_3d(windows[0]).shape[-1]
        self.planes = [standardised(window, self.mean, self.spread) for window in windows]
        self._cells: dict[int, list[Cells]] = {}
        self._clouds: dict[int, Cloud] = {}

    @property
    def is_blank(self) -> bool:
        return not any(valid.any() and np.ptp(pixels[valid]) for pixels, valid in self.planes)

    def cells(self, patch: int) -> list[Cells]:
        if (side := cell_side(patch)) not in self._cells:
            self._cells[side] = run_threads(lambda p: describe(*p, self.find, side), self.planes)
        return self._cells[side]

    def clouds(self, patches: list[int]) -> list[Cloud]:
        missing = [patch for patch in patches if patch not in self._clouds]
        if self.form == "published":
            clouds = [raw_cloud(self.planes, patch) for patch in missing]
        else:
            jobs = [(self.cells(patch), patch) for patch in missing]
            clouds = run_threads(lambda job: descriptor_cloud(*job), jobs)
        self._clouds |= zip(missing, clouds, strict=True)
        return [self._clouds[patch] for patch in patches]
