"""From the pixels of a cluster to an outline with their area.

A ring through pixel centres cuts the outer pixels in half. Pick's theorem tells how many pixels it
covers, and the ring is moved outwards until it encloses that much.
"""

from math import gcd

import numpy as np

from napari_micrograph.core.kernel import kernel
from napari_micrograph.points.ordering import stable_order


@kernel
def rim_pixels(runs: np.ndarray, keep_inside: bool) -> np.ndarray:
    """The (y, x) of the pixels in `runs` of (y, start, stop), in scan order, less enclosed ones."""
    runs = _joined(runs)
    pixels = np.empty((4 * len(runs) + 16, 2), np.int64)
    count = above = below = 0
    for run in range(len(runs)):
        y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        if count + stop - start > len(pixels):
            full, pixels = pixels, np.empty((len(pixels) + count + stop - start, 2), np.int64)
            for i in range(count):
                pixels[i, 0], pixels[i, 1] = full[i, 0], full[i, 1]
        for x in range(start, stop):
            above, below = _advance(runs, above, y - 1, x), _advance(runs, below, y + 1, x)
            covered = runs[above, 0] == y - 1 and runs[above, 1] <= x < runs[above, 2]
            covered = covered and runs[below, 0] == y + 1 and runs[below, 1] <= x < runs[below, 2]
            if keep_inside or not (covered and start < x < stop - 1):
                pixels[count, 0], pixels[count, 1] = y, x
                count += 1
    return pixels[:count]


@kernel
def _joined(runs: np.ndarray) -> np.ndarray:
    """The runs in scan order, with those that touch or overlap made one."""
    places = np.empty(len(runs), np.int64)
    for i in range(len(runs)):
        places[i] = (np.int64(runs[i, 0]) << 32) + runs[i, 1]
    joined, last = np.empty((len(runs), 3), np.int64), -1
    for i in stable_order(places):
        if last >= 0 and joined[last, 0] == runs[i, 0] and joined[last, 2] >= runs[i, 1]:
            joined[last, 2] = max(joined[last, 2], runs[i, 2])
        else:
            last += 1
            joined[last, 0], joined[last, 1], joined[last, 2] = runs[i, 0], runs[i, 1], runs[i, 2]
    return joined[: last + 1]


@kernel
def _advance(runs: np.ndarray, run: int, y: int, x: int) -> int:
    while run < len(runs) - 1 and (runs[run, 0], runs[run, 2]) <= (y, x):
        run += 1
    return run


@kernel
def grown_rings(
    centres: np.ndarray, starts: np.ndarray, convex: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Rings of pixel `centres`, moved towards their empty side until they have the pixels' area."""
    if len(centres) == 1:
        square = np.empty((4, 2))
        for i in range(4):
            square[i, 0] = centres[0, 0] + (0.5 if i > 1 else -0.5)
            square[i, 1] = centres[0, 1] + (0.5 if 0 < i < 3 else -0.5)
        return square, np.array([0, 4])
    # Per corner: its centre, the way in which it moves, and how far it may go.
    corners, ends = np.empty((2 * len(centres), 5)), np.zeros(len(starts), np.int64)
    steps = 0
    for ring in range(len(starts) - 1):
        ring_centres = centres[starts[ring] : starts[ring + 1]]
        ends[ring + 1], ring_steps = _add_corners(ring_centres, convex, corners, ends[ring])
        steps += ring_steps
    moved = np.empty((ends[-1], 2))
    holes = len(starts) - 2
    target = _move(corners, ends, 0.0, moved) + steps / 2 + 1 - holes
    distance, low, high = 0.5, 0.0, 1.0
    for _ in range(24):
        area = _move(corners, ends, distance, moved)
        if abs(area - target) < 1e-6:
            break
        low, high = (distance, high) if area < target else (low, distance)
        distance = (low + high) / 2
    return moved, ends


@kernel
def _add_corners(
    ring: np.ndarray, convex: bool, corners: np.ndarray, count: int
) -> tuple[int, int]:
    """Returns the new number of corners, and the number of pixel steps around the ring."""
    steps = 0
    for i in range(len(ring)):
        after = (i + 1) % len(ring)
        au, av = ring[i, 0] - ring[i - 1, 0], ring[i, 1] - ring[i - 1, 1]
        bu, bv = ring[after, 0] - ring[i, 0], ring[after, 1] - ring[i, 1]
        steps += gcd(bu, bv)
        bend = au * bv - av * bu
        if bend == 0 and au * bu + av * bv > 0:
            continue
        a, b = np.sqrt(au * au + av * av), np.sqrt(bu * bu + bv * bv)
        # Stopping short of the next row of centres keeps other pixels out. A convex ring must
        # move evenly to stay convex.
        limit = 1.0 if convex else 0.95 * min(gcd(au, av) / a, gcd(bu, bv) / b)
        su, sv, tu, tv = au / a, av / a, bu / b, bv / b
        cosine = su * tu + sv * tv
        if cosine > -0.2 or bend > 0:
            mitre = 1 / max(1 + cosine, 0.25)
            _set(
                corners, count, ring[i, 0], ring[i, 1], -(sv + tv) * mitre, (su + tu) * mitre, limit
            )
            count += 1
        else:  # a sharp tip is cut off square
            cut = np.tan(np.arccos(max(cosine, -1.0)) / 4)
            _set(corners, count, ring[i, 0], ring[i, 1], cut * su - sv, cut * sv + su, limit)
            _set(corners, count + 1, ring[i, 0], ring[i, 1], -cut * tu - tv, tu - cut * tv, limit)
            count += 2
    return count, steps


@kernel
def _set(corners: np.ndarray, i: int, u: int, v: int, du: float, dv: float, limit: float) -> None:
    corners[i, 0], corners[i, 1], corners[i, 2], corners[i, 3], corners[i, 4] = u, v, du, dv, limit


@kernel
def _move(corners: np.ndarray, ends: np.ndarray, distance: float, moved: np.ndarray) -> float:
    """Fill `moved`, and return the area that its rings enclose."""
    for i in range(len(moved)):
        far = min(distance, corners[i, 4])
        moved[i, 0] = corners[i, 0] + far * corners[i, 2]
        moved[i, 1] = corners[i, 1] + far * corners[i, 3]
    twice_area = 0.0
    for ring in range(len(ends) - 1):
        before = ends[ring + 1] - 1
        for i in range(ends[ring], ends[ring + 1]):
            twice_area += (moved[i, 0] - moved[before, 0]) * (
                moved[i, 1] + moved[before, 1] - 2 * moved[0, 1]
            )
            before = i
    return twice_area / 2
