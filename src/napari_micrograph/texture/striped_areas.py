"""Telling striped areas, such as pearlite, from smooth ones."""

from math import ceil
from typing import Annotated

import cv2
import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import FitThenApply
from napari_micrograph.core import (
    PIXELS,
    Fit,
    Image,
    Labels,
    Micrograph,
    Settings,
    current_job,
    method,
)
from napari_micrograph.texture.planes import blur, reach
from napari_micrograph.texture.scaling import FILL_REACH, filled, standardised, typical_scale
from napari_micrograph.texture.survey import texture_windows
from napari_micrograph.texture.waves import CELL, Waves, local_waves

_CLEAR, _LEAST_CLEAR_PERIODS = 0.5, 1
_EDGE_SHARE, _NOISE_TIMES = 0.2, 3.5
# In periods. A smooth area holds a wide disc, and goes on for a tail's length where a narrow disc
# fits. A striped area must hold a disc too, which a grain boundary is too thin for.
_WIDE, _NARROW, _TAIL, _THIN = 0.75, 0.42, 5, 1.0
_LEAST_PERIOD = 8


def fit_stripes(
    windows: list[np.ndarray], period: float | None = None, waves: list[Waves] | None = None
) -> dict[str, float]:
    """The `period` and `contrast` of the stripes in some windows, whose waves may be known."""
    mean, spread = typical_scale(windows)
    planes = [standardised(window, mean, spread) for window in windows]
    if period is None:
        waves = waves or [local_waves(pixels) for pixels, _ in planes]
        period = _long_period(waves, [valid[::CELL, ::CELL] for _, valid in planes])
    slopes = np.concatenate([_slopes(pixels, period)[valid] for pixels, valid in planes])
    if not period or not slopes.size:
        return {"period": 0.0, "contrast": 0.0}
    level = max(_EDGE_SHARE * np.quantile(slopes, 0.95), _NOISE_TIMES * _noise(planes, period))
    return {"period": period, "contrast": float(f"{level * spread:.4g}")}


def _fit(image: Micrograph, settings: Settings) -> Fit:
    values = fit_stripes(texture_windows(image), settings.period)
    return Fit({name: value for name, value in values.items() if getattr(settings, name) is None})


def _halo(settings: Settings) -> int:
    narrow, wide, tail, thin = _lengths(settings.period)
    return FILL_REACH + reach(_sigma(settings.period)) + ceil(wide + tail + narrow + 2 * thin) + 8


@method(title="Find striped areas", menu="textures", chunks=FitThenApply(_fit, _halo))
def striped_areas(
    image: Image,
    /,
    *,
    period: Annotated[float, Interval(ge=0, le=128), PIXELS] | None = None,
    contrast: Annotated[float, Interval(ge=0)] | None = None,
) -> Labels:
    """Mark pearlite and other striped areas, leaving smooth grains and their boundaries.

    An area is smooth if a disc wider than a period fits between its edges. What remains is striped,
    unless it is as thin as a grain boundary.

    Parameters
    ----------
    image
        A micrograph in which the stripes are resolved.
    period
        The period of the coarser stripes; 0 if there are none. Raise it if wide stripes are lost.
    contrast
        The least change of intensity per pixel that counts as an edge. Lower it if faint stripes
        are lost.

    Returns
    -------
    striped
        1 in striped areas; 0 in smooth ones and for pixels that are NaN or infinite.

    Examples
    --------
    >>> steel = mg.pearlite_steel()
    >>> bool(abs(mg.striped_areas(steel.image.data).mean() - steel.pearlite_fraction) < 0.02)
    True
    """
    assert period is not None and contrast is not None
    pixels, valid = filled(image)
    if not period:
        return np.zeros(image.shape, np.uint8)
    narrow, wide, tail, thin = _lengths(period)
    room = _distances(~((_slopes(pixels, period) > contrast) & valid))
    passable = ((room > narrow) & valid).view(np.uint8)
    centres = passable & (room > wide)
    for _ in range(round(tail)):
        current_job().check()  # coarse stripes make large tiles and hundreds of rounds
        centres = cv2.bitwise_and(cv2.dilate(centres, None), passable)
    # An edge is wider than the step that causes it, so smooth areas grow back a little more.
    rough = _distances(centres == 0) > narrow + 1.5 * _sigma(period)
    return ((_distances(_distances(rough) <= thin) <= thin + 1) & rough & valid).view(np.uint8)


def _lengths(period: float) -> list[float]:
    return [periods * max(period, _LEAST_PERIOD) for periods in (_NARROW, _WIDE, _TAIL, _THIN)]


def _sigma(period: float) -> float:
    return float(np.clip(period / 14, 0.8, 1.4))


def _slopes(pixels: np.ndarray, period: float) -> np.ndarray:
    smooth = blur(pixels, _sigma(period))
    return cv2.magnitude(*(cv2.Sobel(smooth, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))))


def _distances(mask: np.ndarray) -> np.ndarray:
    """How far each pixel is from the nearest one outside `mask`."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def _long_period(waves: list[Waves], valid: list[np.ndarray]) -> float:
    """A period that few clear stripes exceed, or 0 if there are too few of them."""
    # A single line looks like a stripe too, but is not several periods wide.
    clear = [
        _distances(np.pad((own.clarity > _CLEAR) & inside, 1))[1:-1, 1:-1] * CELL
        > own.period + CELL
        for own, inside in zip(waves, valid, strict=True)
    ]
    periods = np.concatenate([own.period[at] for own, at in zip(waves, clear, strict=True)])
    weights = np.concatenate([own.strength[at] for own, at in zip(waves, clear, strict=True)]) ** 2
    if np.sum((CELL / periods) ** 2) < _LEAST_CLEAR_PERIODS:
        return 0.0
    return round(float(np.quantile(periods, 0.85, weights=weights, method="inverted_cdf")), 1)


def _noise(planes: list[tuple[np.ndarray, np.ndarray]], period: float) -> float:
    """The scale of the slopes that white noise causes, from the finest diagonal detail."""
    curve = np.array([1, -4, 6, -4, 1]) / np.sqrt(70)
    finest = [cv2.sepFilter2D(pixels, -1, curve, curve)[valid] for pixels, valid in planes]
    spike = np.pad(np.ones((1, 1), np.float32), 8)
    gain = np.sqrt(np.sum(_slopes(spike, period) ** 2) / 2)
    return float(1.48 * np.median(np.abs(np.concatenate(finest))) * gain)
