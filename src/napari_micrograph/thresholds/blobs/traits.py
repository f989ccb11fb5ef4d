"""What a contour looks like."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.core.kernel import kernel
from napari_micrograph.thresholds.blobs.contours import RAYS, along_ray, read, read_scaled

_DEPTHS = np.array([0.15, 0.35, 0.55, 0.75])  # where the inside is read, as shares of the radius
_DEPTH_SHARES = _DEPTHS / _DEPTHS.sum()
READINGS = 9


class Traits(NamedTuple):
    """A value per contour. All but the first two are free of units."""

    diameter: np.ndarray
    contrast: np.ndarray  # the inside over the darkest fifth of what lies just outside
    alignment: np.ndarray  # the mean cosine between the gradient and the contour's normal
    weakest: np.ndarray  # the weakest fifth of the edge, over its mean
    unevenness: np.ndarray  # the edge's deviation, over its mean
    elongation: np.ndarray  # 0 for a circle
    mottle: np.ndarray  # the deviation inside, over the contrast
    fullness: np.ndarray  # the inside over the edge's level, over the contrast
    pedestal: np.ndarray  # how much further the image falls beyond, over the contrast
    waist: np.ndarray  # how much the contour turns inwards, as it does between two objects


def traits_of(frames: np.ndarray, contours: np.ndarray, readings: np.ndarray) -> Traits:
    """`readings` holds a result of `read_rays` per contour."""
    length, fall, cosine, edge, outside, beyond, inside, squares, turn = readings.transpose(1, 0, 2)
    determinant = frames[:, 2] * frames[:, 4] - frames[:, 3] ** 2
    # A step up to a brighter neighbour is an edge too, though a less telling one.
    sign = np.where((outside > inside) & (fall < 0), -0.5, 1)
    fall, cosine = sign * fall, sign * cosine
    seen = np.count_nonzero(length, axis=1)

    def mean(values: np.ndarray) -> np.ndarray:
        return (values * length).sum(axis=1) / length.sum(axis=1)

    def lowest_fifth(values: np.ndarray) -> np.ndarray:
        return np.sort(np.where(length, values, np.inf))[np.arange(len(seen)), seen // 5]

    with np.errstate(divide="ignore", invalid="ignore"):
        # In a crowd, most of what lies around an object is other objects.
        contrast = np.where(seen >= RAYS // 4, mean(inside) - lowest_fifth(outside), 0)
        return Traits(
            diameter=2 * np.sqrt(np.mean(contours**2, axis=1) * determinant),
            contrast=contrast,
            alignment=mean(cosine),
            weakest=lowest_fifth(fall) / mean(fall.clip(0)),
            unevenness=np.sqrt(np.abs(mean(fall**2) - mean(fall) ** 2)) / mean(fall.clip(0)),
            elongation=np.log((frames[:, 2] + frames[:, 4]) ** 2 / (4 * determinant)),
            mottle=np.sqrt(np.abs(mean(squares) - mean(inside) ** 2)) / contrast,
            fullness=mean(inside - edge) / contrast,
            waist=(-turn).clip(0).sum(axis=1),
            pedestal=mean(beyond) / contrast,
        )


@kernel
def read_rays(
    patch: np.ndarray,
    seed: tuple[int, int],
    frame: np.ndarray,
    contour: np.ndarray,
    sigma: float,
    out: np.ndarray,
) -> None:
    """Fill a column per ray, in the order that `traits_of` unpacks. Unseen rays stay 0."""
    offsets, lengths, turns = np.empty((2, RAYS, 7)), np.empty(RAYS), np.empty(RAYS)
    for ray in range(RAYS):
        after = (ray + 1) % RAYS
        y0, x0 = along_ray(frame, ray - 1, contour[ray - 1])
        y1, x1 = along_ray(frame, after, contour[after])
        length = lengths[ray] = np.sqrt((y1 - y0) ** 2 + (x1 - x0) ** 2)
        ny, nx = (x0 - x1) / length, (y1 - y0) / length  # the outward normal
        dy, dx = along_ray(frame, ray, contour[ray])
        turns[ray] = ((dx - x0) * (y1 - dy) - (dy - y0) * (x1 - dx)) / length**2
        # On the contour, across it, along it, outside it and beyond.
        down = (0.0, -ny, ny, -nx, nx, 3 * sigma * ny, 0.6 * dy)
        right = (0.0, -nx, nx, ny, -ny, 3 * sigma * nx, 0.6 * dx)
        for k in range(len(down)):
            offsets[0, ray, k] = frame[0] + dy + down[k]
            offsets[1, ray, k] = frame[1] + dx + right[k]
    near, within = read(patch, seed, offsets), read_scaled(patch, seed, frame, contour, _DEPTHS)
    for ray in range(RAYS):
        edge, outside, inside, squares = near[ray, 0], near[ray, 5], 0.0, 0.0
        fall, drift = (near[ray, 1] - near[ray, 2]) / 2, (near[ray, 3] - near[ray, 4]) / 2
        for k in range(len(_DEPTHS)):
            inside += within[ray, k] * _DEPTH_SHARES[k]
            squares += within[ray, k] ** 2 * _DEPTH_SHARES[k]
        if np.isnan(fall + drift + edge + inside):
            continue
        outside = edge - fall * sigma if np.isnan(outside) else outside
        beyond = outside - near[ray, 6] if outside > near[ray, 6] else 0.0
        cosine = fall / np.sqrt(fall**2 + drift**2) if fall else 0.0
        column = (lengths[ray], fall, cosine, edge, outside, beyond, inside, squares, turns[ray])
        for row in range(READINGS):
            out[row, ray] = column[row]
