"""Colonies: areas in which stripes keep their direction and spacing, or change them slowly."""

import cv2
import numpy as np
from scipy import ndimage

from napari_micrograph.core.union_find import find, number_sets
from napari_micrograph.texture.planes import blur, weighted_blur
from napari_micrograph.texture.waves import CELL, Waves

_LEAST_CLARITY = 0.3
_MOST_CHANGES = (0.1, 0.2, 0.4)  # of the doubled angle and the doubled log period, over one period
_LEAST_PERIODS = 4  # the area of a colony's core, in squared periods
_SURE_PERIODS = 30
_STEADY = 0.02
_WAVERING, _TOLERANCES = (0.008, 0.025), (0.08, 0.75)
_SCRAP = 0.05  # a small piece with this share of a neighbour's weight belongs to it
_NARROW = 5  # periods from a colony's middle to its border
_MOST_CORRECTION = 0.05
_CREST = 1.25  # in root mean squares, where a sine wave peaks at 1.41


def find_colonies(waves: Waves, striped: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A label for each cell, and a weight that is high where stripes are strong and steady."""
    from skimage.segmentation import find_boundaries, watershed  # slow to import

    period, heading = waves.period, waves.heading
    features = (heading.real, heading.imag, np.log(period))
    *turning, stretching = (_slope(feature) * period / CELL for feature in features)
    change = np.linalg.norm([*turning, 2 * stretching], axis=0)
    clear = striped & (waves.clarity > _LEAST_CLARITY)
    areas, weights = (CELL / period) ** 2, clear * waves.strength**2 / (change + _STEADY)
    # Stripes bend where filters mirror them at the image's edge, which must not make a colony.
    inset = ndimage.distance_transform_cdt(np.pad(np.ones_like(clear), 1))[1:-1, 1:-1]
    inland = inset >= np.minimum(1 + 2 * period / CELL, inset.max() / 3)
    cores = np.zeros(striped.shape, bool)
    for most in _MOST_CHANGES:  # calm cores first, which keeps similar neighbours apart
        parts = ndimage.label(clear & (change < most))[0]
        new = np.bincount(parts.ravel(), areas.ravel()) >= _LEAST_PERIODS
        new &= np.bincount(parts[inland], minlength=len(new)) > 0
        new[0] = new[parts[cores]] = False
        cores |= new[parts]
    if not cores.any():
        return np.zeros(cores.shape, np.int32), weights
    pieces = watershed(change, ndimage.label(cores)[0], mask=striped)
    # Neighbours may differ more in an image whose spacing wavers anyway.
    wavering = weighted_median(stretching[clear], weights[clear])
    tolerance = float(np.interp(wavering, _WAVERING, _TOLERANCES))
    fields = [weights * feature for feature in features] + [weights, clear * areas]
    colonies = _joined(pieces, fields, tolerance)
    # A filter that reaches over a border leans towards its own frequency.
    inner = ~find_boundaries(np.pad(colonies, 1), mode="outer")
    depth = ndimage.distance_transform_edt(inner)[1:-1, 1:-1] * CELL / period
    return colonies, weights * np.clip(depth / 2, 0.1, 1) ** 4


def _slope(field: np.ndarray) -> np.ndarray:
    return np.hypot(ndimage.sobel(field, 0), ndimage.sobel(field, 1)) / 8


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    middles = np.cumsum(weights[order]) - weights[order] / 2
    return float(np.interp(weights.sum() / 2, middles, values[order]))


def _joined(pieces: np.ndarray, fields: list[np.ndarray], tolerance: float) -> np.ndarray:
    """Join touching pieces, the most alike first.

    `fields` are the weighted features, then the weights, then the area in squared periods.
    """
    sums = np.column_stack([np.bincount(pieces.ravel(), field.ravel()) for field in fields])
    ends = [(pieces[1:], pieces[:-1]), (pieces[:, 1:], pieces[:, :-1])]
    pairs = np.hstack([np.stack([a, b])[:, (a != b) & (a > 0) & (b > 0)] for a, b in ends])
    parent, touching = np.arange(len(sums)), np.unique(np.sort(pairs.T), axis=0)
    for limit in tolerance * np.linspace(0.125, 1, 8):
        for pair in touching:
            a, b = sorted(find(parent, piece) for piece in pair)
            if a != b and _gap(sums[a], sums[b]) < limit:
                parent[b] = a
                sums[a] += sums[b]
    return number_sets(parent)[0][pieces].astype(np.int32)


def _gap(*sums: np.ndarray) -> float:
    (*weak, weight, area), (*strong, greater, _) = sorted(sums, key=lambda own: own[-2])
    gap = float(np.linalg.norm(np.divide(weak, weight) - np.divide(strong, greater)))
    is_scrap = area < _SURE_PERIODS and weight < _SCRAP * greater
    return gap * (_SCRAP / 2 if is_scrap else 1)


def refined_period(
    pixels: np.ndarray, inside: np.ndarray, period: float, heading: complex, aspect: float
) -> float:
    """The period of a colony only a few stripes wide, where the bank's filters see its neighbours.

    The colony alone is shifted down by its own wave, and the slope of what phase is left is added.
    """
    depth = cv2.distanceTransform(np.pad(inside, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    if min(inside.shape) < 2 or depth.max() > _NARROW * period:
        return period
    core = np.minimum(depth / (2 * period), 1) ** 4
    angle = np.angle(heading) / 2
    down, across = aspect * np.cos(angle) / period, np.sin(angle) / period
    y, x = np.arange(len(inside))[:, None], np.arange(inside.shape[1])
    wave = inside * (pixels - np.average(pixels, weights=core))
    shifted = wave * np.exp(-2j * np.pi * (down * y + across * x))
    real, imaginary = (
        blur(part.astype(np.float32), period / 2) for part in (shifted.real, shifted.imag)
    )
    rest = real + 1j * imaginary
    power = np.abs(rest) ** 2 + 1e-12
    dy, dx = ((slope * rest.conj()).imag / (2 * np.pi * power) for slope in np.gradient(rest))
    refined = 1 / np.average(np.hypot((down + dy) / aspect, across + dx), weights=power * core)
    # Stripes that bend too far from one wave would move it by more than the bank can err.
    return float(refined) if abs(refined / period - 1) < _MOST_CORRECTION else period


def bright_stripes(pixels: np.ndarray, inside: np.ndarray, period: float) -> np.ndarray:
    """Where a colony is above halfway between its crests and troughs nearby."""
    wave = weighted_blur(pixels, inside, period / 5) - _broad_mean(pixels, inside, period / 2)
    size = _CREST * np.sqrt(np.maximum(_broad_mean(wave**2, inside, period), 0))
    crests, troughs = (
        _broad_mean(pixels, 1e-4 * inside + (inside & (sign * wave > size)), 1.5 * period)
        for sign in (1, -1)
    )
    return blur(pixels, max(0.4, period / 30)) > (crests + troughs) / 2


def _broad_mean(values: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """Two box filters, which are as quick at any width."""
    weights, side = weights.astype(np.float32), (2 * round(1.2 * sigma) + 1,) * 2
    total, weight = (cv2.blur(cv2.blur(part, side), side) for part in (values * weights, weights))
    return total / np.maximum(weight, 1e-9)
