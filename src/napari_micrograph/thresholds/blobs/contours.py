"""Closed contours around seeds, found by dynamic programming along rays.

A contour is a radius per ray in the frame of an ellipse, so long objects are as easy as round ones.
A frame holds the centre's offset from the seed (y, x) and a symmetric matrix (yy, yx, xx).
"""

import numpy as np

from napari_micrograph.core.kernel import inline_kernel, kernel

RAYS = 32
SINES, COSINES = (f(np.arange(RAYS) * 2 * np.pi / RAYS) for f in (np.sin, np.cos))
_CIRCLE = np.ones(RAYS)
_STEPS = 24
_MOST_JUMP = 3  # in steps, from one ray to the next
_RUN_UP = 8  # rays that are walked twice, in place of forcing the path to close
_STIFFNESS = 5.0
_FLOOR = 0.3  # of the local range; the logarithm above it keeps bright spots from drawing the edge


@kernel
def read(patch: np.ndarray, seed: tuple[int, int], offsets: np.ndarray) -> np.ndarray:
    """The bilinear values at the (dy, dx) along the first axis of `offsets`; NaN outside.

    Offsets are relative, so rounding does not depend on the tile.
    """
    dy, dx, one = offsets[0].ravel(), offsets[1].ravel(), np.uint64(1)
    values = np.empty(len(dy))
    for i in range(len(dy)):
        top, left = np.floor(dy[i]), np.floor(dx[i])
        # Unsigned, so that one comparison tests both borders and indexing needs no other.
        y, x = np.uint64(seed[0] + int(top)), np.uint64(seed[1] + int(left))
        values[i] = np.nan
        if y < np.uint64(patch.shape[0] - 1) and x < np.uint64(patch.shape[1] - 1):
            upper, lower = patch[y, x], patch[y + one, x]
            upper = upper + (dx[i] - left) * (patch[y, x + one] - upper)
            lower = lower + (dx[i] - left) * (patch[y + one, x + one] - lower)
            values[i] = upper + (dy[i] - top) * (lower - upper)
    return values.reshape(offsets.shape[1:])


@kernel
def read_scaled(
    patch: np.ndarray,
    seed: tuple[int, int],
    frame: np.ndarray,
    contour: np.ndarray,
    scales: np.ndarray,
) -> np.ndarray:
    """The image on the contour at several scales: a row per ray, and a column per scale."""
    offsets = np.empty((2, RAYS, len(scales)))
    centre_y, centre_x = frame[0], frame[1]
    for ray in range(RAYS):
        y, x = along_ray(frame, ray, contour[ray])
        for step in range(len(scales)):
            offsets[0, ray, step] = centre_y + scales[step] * y
            offsets[1, ray, step] = centre_x + scales[step] * x
    return read(patch, seed, offsets)


@inline_kernel
def along_ray(frame: np.ndarray, ray: int, radius: float) -> tuple[float, float]:
    """The offset from the centre."""
    y, x = radius * SINES[ray], radius * COSINES[ray]
    return frame[2] * y + frame[3] * x, frame[3] * y + frame[4] * x


@kernel
def trace(
    patch: np.ndarray, seed: tuple[int, int], frame: np.ndarray, least: float, most: float
) -> np.ndarray:
    """The radii, from `least` to `most`, of the smooth contour along which the image falls most."""
    log_step = np.log(most / least) / (_STEPS - 1)
    radii = np.empty(_STEPS + 2)
    for step in range(len(radii)):
        radii[step] = least * np.exp((step - 1) * log_step)
    steps = _best_path(_falls(patch, seed, frame, radii), _STIFFNESS * log_step**2)
    contour = np.zeros(RAYS)
    for ray in range(RAYS):
        for other in (ray - 1, ray, ray, (ray + 1) % RAYS):
            contour[ray] += radii[steps[other] + 1] / 4
    return contour


@kernel
def fit_frame(frame: np.ndarray, contour: np.ndarray) -> None:
    """Turn `frame` into the ellipse that has the contour's moments."""
    area, my, mx, yy, yx, xx = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for ray in range(RAYS):
        (y, x), sector = along_ray(frame, ray, contour[ray]), contour[ray] ** 2
        area, my, mx = area + sector, my + sector * y, mx + sector * x
        yy, yx, xx = yy + sector * y * y, yx + sector * y * x, xx + sector * x * x
    my, mx = 2 / 3 * my / area, 2 / 3 * mx / area
    # An ellipse's matrix is the square root of four times its covariance.
    yy, yx = 2 * yy / area - 4 * my * my, 2 * yx / area - 4 * my * mx
    xx = 2 * xx / area - 4 * mx * mx
    root = np.sqrt(yy * xx - yx * yx)
    norm = np.sqrt(yy + xx + 2 * root)
    frame[0], frame[1] = frame[0] + my, frame[1] + mx
    frame[2], frame[3], frame[4] = (yy + root) / norm, yx / norm, (xx + root) / norm


@kernel
def _falls(
    patch: np.ndarray, seed: tuple[int, int], frame: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    """The outward fall per ray and step. Its root favours an edge all round over a strong arc."""
    values, low, high = read_scaled(patch, seed, frame, _CIRCLE, radii), np.inf, -np.inf
    has_gaps = False
    for value in values.ravel():
        if np.isfinite(value):
            low, high = min(low, value), max(high, value)
        else:
            has_gaps = True
    floor, falls = low - _FLOOR * (high - low), np.empty((RAYS, _STEPS))
    for ray in range(RAYS):
        for step in range(_STEPS):
            inner, outer = values[ray, step] - floor, values[ray, step + 2] - floor
            slope = (inner - outer) / ((inner + outer) * (radii[step + 2] - radii[step]))
            falls[ray, step] = np.sqrt(0.0 if slope <= 0 else slope)
    if has_gaps or low == high:
        for ray in range(RAYS):
            for step in range(_STEPS):
                if np.isnan(falls[ray, step]):  # beyond the border, the edge may lie anywhere near
                    falls[ray, step] = 0.9 * falls[ray, step - 1] if step else 0.0
    return falls


@kernel
def _best_path(gains: np.ndarray, stiffness: float) -> np.ndarray:
    penalty = 0.0
    for ray in range(RAYS):
        peak = 0.0
        for step in range(_STEPS):
            peak = max(peak, gains[ray, step])
        penalty += stiffness * peak / RAYS
    # Impossible steps on both sides spare a test for the ends, so that the loop vectorises.
    totals = np.full((RAYS + 2 * _RUN_UP + 1, _STEPS + 2 * _MOST_JUMP), -np.inf)
    totals[0, _MOST_JUMP:-_MOST_JUMP] = 0
    best = np.empty(_STEPS)
    for turn in range(1, len(totals)):
        ray = (turn - 1 - _RUN_UP) % RAYS
        for step in range(_STEPS):
            total = -np.inf
            for jump in range(2 * _MOST_JUMP + 1):
                other = totals[turn - 1, step + jump] - penalty * (jump - _MOST_JUMP) ** 2
                total = other if other > total else total
            best[step] = total + gains[ray, step]
        for step in range(_STEPS):
            totals[turn, step + _MOST_JUMP] = best[step]
    path, step = np.empty(RAYS, np.int64), int(np.argmax(best))
    for turn in range(len(totals) - 1, _RUN_UP, -1):
        path[(turn - 1 - _RUN_UP) % RAYS] = source = step
        total = -np.inf
        for jump in range(2 * _MOST_JUMP + 1):
            other = totals[turn - 1, source + jump] - penalty * (jump - _MOST_JUMP) ** 2
            if other > total:
                total, step = other, source + jump - _MOST_JUMP
    return path
