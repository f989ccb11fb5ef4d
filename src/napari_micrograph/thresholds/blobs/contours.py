"""Closed contours around seeds, found by dynamic programming along rays.

A contour is a radius per ray in the frame of an ellipse, so long objects are as easy as round ones.
A frame holds the centre's offset from the seed (y, x) and a symmetric matrix (yy, yx, xx).
"""

import numpy as np

from napari_micrograph.core.kernel import inline_kernel, kernel

RAYS = 32
SINES, COSINES = (f(np.arange(RAYS) * 2 * np.pi / RAYS) for f in (np.sin, np.cos))
_STEPS = 24
_MOST_JUMP = 3  # in steps, from one ray to the next
_RUN_UP = 8  # rays that are walked twice, in place of forcing the path to close
_STIFFNESS = 5.0
_FLOOR = 0.3  # of the local range; the logarithm above it keeps bright spots from drawing the edge


@inline_kernel
def sample(patch: np.ndarray, seed: tuple[int, int], dy: float, dx: float) -> float:
    """Bilinear; NaN outside. Offsets are relative, so rounding does not depend on the tile."""
    top, left = np.floor(dy), np.floor(dx)
    y, x = seed[0] + int(top), seed[1] + int(left)
    if not (0 <= y < patch.shape[0] - 1 and 0 <= x < patch.shape[1] - 1):
        return np.nan
    upper = patch[y, x] + (dx - left) * (patch[y, x + 1] - patch[y, x])
    lower = patch[y + 1, x] + (dx - left) * (patch[y + 1, x + 1] - patch[y + 1, x])
    return upper + (dy - top) * (lower - upper)


@kernel
def read(patch: np.ndarray, seed: tuple[int, int], dy: float, dx: float) -> float:
    """A real call, because inlining `sample` many times takes seconds to compile."""
    return sample(patch, seed, dy, dx)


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
    values, low, high = np.empty((RAYS, len(radii))), np.inf, -np.inf
    for ray in range(RAYS):
        for step in range(len(radii)):
            y, x = along_ray(frame, ray, radii[step])
            values[ray, step] = value = sample(patch, seed, frame[0] + y, frame[1] + x)
            if np.isfinite(value):
                low, high = min(low, value), max(high, value)
    floor, falls = low - _FLOOR * (high - low), np.zeros((RAYS, _STEPS))
    for ray in range(RAYS):
        for step in range(_STEPS):
            inner, outer = values[ray, step] - floor, values[ray, step + 2] - floor
            slope = (inner - outer) / ((inner + outer) * (radii[step + 2] - radii[step]))
            if slope > 0:
                falls[ray, step] = np.sqrt(slope)
            elif step and np.isnan(slope):  # beyond the border, the edge may lie anywhere near
                falls[ray, step] = 0.9 * falls[ray, step - 1]
    return falls


@kernel
def _best_path(gains: np.ndarray, stiffness: float) -> np.ndarray:
    penalty = 0.0
    for ray in range(RAYS):
        peak = 0.0
        for step in range(_STEPS):
            peak = max(peak, gains[ray, step])
        penalty += stiffness * peak / RAYS
    totals = np.zeros((RAYS + 2 * _RUN_UP + 1, _STEPS))
    for turn in range(1, len(totals)):
        ray = (turn - 1 - _RUN_UP) % RAYS
        for step in range(_STEPS):
            totals[turn, step] = _best_before(totals[turn - 1], step, penalty)[0] + gains[ray, step]
    path, step = np.empty(RAYS, np.int64), int(np.argmax(totals[-1]))
    for turn in range(len(totals) - 1, _RUN_UP, -1):
        path[(turn - 1 - _RUN_UP) % RAYS] = step
        step = _best_before(totals[turn - 1], step, penalty)[1]
    return path


@inline_kernel
def _best_before(totals: np.ndarray, step: int, penalty: float) -> tuple[float, int]:
    best, source = -np.inf, step
    for other in range(max(0, step - _MOST_JUMP), min(_STEPS, step + _MOST_JUMP + 1)):
        total = totals[other] - penalty * (other - step) ** 2
        if total > best:
            best, source = total, other
    return best, source
