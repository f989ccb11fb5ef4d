"""What a contour looks like."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.core.kernel import kernel
from napari_micrograph.thresholds.blobs.contours import RAYS, along_ray, read

_DEPTHS = (0.15, 0.35, 0.55, 0.75)  # where the inside is read, as shares of the radius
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
    for ray in range(RAYS):
        after = (ray + 1) % RAYS
        y0, x0 = along_ray(frame, ray - 1, contour[ray - 1])
        y1, x1 = along_ray(frame, after, contour[after])
        length = np.hypot(y1 - y0, x1 - x0)
        ny, nx = (x0 - x1) / length, (y1 - y0) / length  # the outward normal
        dy, dx = along_ray(frame, ray, contour[ray])
        y, x = frame[0] + dy, frame[1] + dx
        fall = (read(patch, seed, y - ny, x - nx) - read(patch, seed, y + ny, x + nx)) / 2
        drift = (read(patch, seed, y - nx, x + ny) - read(patch, seed, y + nx, x - ny)) / 2
        edge, inside, squares = read(patch, seed, y, x), 0.0, 0.0
        turn = ((dx - x0) * (y1 - dy) - (dy - y0) * (x1 - dx)) / length**2
        for depth in _DEPTHS:
            value = read(patch, seed, frame[0] + depth * dy, frame[1] + depth * dx)
            inside += value * depth / sum(_DEPTHS)
            squares += value * value * depth / sum(_DEPTHS)
        if np.isnan(fall + drift + edge + inside):
            continue
        outside = read(patch, seed, y + 3 * sigma * ny, x + 3 * sigma * nx)
        outside = edge - fall * sigma if np.isnan(outside) else outside
        beyond = outside - read(patch, seed, y + 0.6 * dy, x + 0.6 * dx)
        cosine = fall / np.hypot(fall, drift) if fall else 0.0
        column = (
            length,
            fall,
            cosine,
            edge,
            outside,
            beyond if beyond > 0 else 0.0,
            inside,
            squares,
            turn,
        )
        for row in range(READINGS):
            out[row, ray] = column[row]
