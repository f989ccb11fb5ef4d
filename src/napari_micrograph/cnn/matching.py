"""Bringing an image to the channels, bit depth and pixel size that a network knows."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from napari_micrograph.chunks.channels import with_channels_last
from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.core import InputError, Micrograph

MOST_ZOOM = 8
_QUANTILES = (0.1, 0.5, 0.9, 0.99)
_OTHER_DEPTH = 2.5  # lighting varies by less than this factor, and bit depths by more
_FULL_SCALES = np.array([1, 255, 1023, 4095, 16383, 65535])
_SAME_ZOOM = 1.15  # training varies the size by more than this


def as_channels(item: Any, count: int) -> Micrograph:
    """A short stack or a colour picture as `count` plain channels, even if they are all equal."""
    image = with_channels_last(as_micrograph(item), count)
    colours = image.shape[-1] if "S" in image.axes and "C" not in image.axes else 0
    if colours != count and (colours, count) != (4, 3):
        return image
    return image.with_data(image.data[..., :count], image.axes.replace("S", "C"))


def levels_of(windows: Iterable[np.ndarray]) -> np.ndarray:
    """Quantiles of the values' sizes, without the zeros, which are the same at any depth."""
    sizes = np.abs(np.concatenate([window[::3, ::3].ravel() for window in windows], dtype=float))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return np.quantile(sizes, _QUANTILES) if len(sizes) else np.zeros(len(_QUANTILES))


def gain_to(known: np.ndarray, levels: np.ndarray) -> float:
    """The factor that brings an image with these `levels` to the `known` ones.

    It is 1 unless all levels are far off, since a field may well be empty or full of objects.
    """
    if not (known.all() and levels.all()):
        return 1.0
    ratios = known / levels
    if ratios.min() < _OTHER_DEPTH and ratios.max() > 1 / _OTHER_DEPTH:
        return 1.0
    gain = np.median(ratios)
    usual = np.divide.outer(_FULL_SCALES, _FULL_SCALES).ravel()
    misfit = np.abs(np.log(usual / gain))
    return float(usual[misfit.argmin()] if misfit.min() < np.log(1.2) else gain)


def zoom_to(pixel_size: float | None, unit: str, image: Micrograph) -> float:
    """How many pixels of that size fit across one of the image's; 1 if that is unknown."""
    if not pixel_size or not image.pixel_size or image.unit != unit:
        return 1.0
    zoom = image.pixel_size["X"] / pixel_size
    if not 1 / MOST_ZOOM <= zoom <= MOST_ZOOM:
        raise InputError(
            f"The image's pixels are {image.pixel_size['X']:.3g} {unit} wide and the model's "
            f"{pixel_size:.3g} {unit}, over {MOST_ZOOM} times apart. Correct the pixel size, or "
            "train a model for each magnification."
        )
    return 1.0 if 1 / _SAME_ZOOM < zoom < _SAME_ZOOM else zoom
