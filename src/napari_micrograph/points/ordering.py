"""Sorting inside kernels."""

import numpy as np

from napari_micrograph.core.kernel import kernel


@kernel
def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort by merging. numba's own takes over a second to compile for each type."""
    count = len(keys)
    order, merged = np.empty(count, np.int64), np.empty(count, np.int64)
    for i in range(count):
        order[i] = i
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle, stop = min(start + width, count), min(start + 2 * width, count)
            a, b = start, middle
            for i in range(start, stop):
                if b == stop or (a < middle and keys[order[a]] <= keys[order[b]]):
                    merged[i], a = order[a], a + 1
                else:
                    merged[i], b = order[b], b + 1
        order, merged, width = merged, order, 2 * width
    return order
