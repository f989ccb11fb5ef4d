"""Seeded random numbers, and samples of positions, that do not depend on the tiles."""

from typing import Any

import numpy as np

from napari_micrograph.core.kernel import inline_kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


@inline_kernel
def draw(key: Any, number: int) -> Any:
    """The output at place `number` of the SplitMix64 generator that starts from `key`, a uint64."""
    u = np.uint64
    bits = key + u(number + 1) * _GOLDEN
    bits = (bits ^ bits >> u(30)) * u(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> u(27)) * u(0x94D049BB133111EB)
    return bits ^ bits >> u(31)


def tickets(places: np.ndarray, seed: int) -> np.ndarray:
    """A different random number for each place. The lowest ones are the sample."""
    return draw(places.astype(np.uint64), seed)


def even_tickets(places: np.ndarray) -> np.ndarray:
    """Like `tickets`, but the lowest ones lie evenly, without the clumps of a random sample."""
    return places.astype(np.uint64) * _GOLDEN


def drawn(places: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The indices of at most `count` places, in the order of their tickets."""
    numbers = tickets(places, seed)
    lowest = (
        np.argpartition(numbers, count)[:count] if len(places) > count else np.arange(len(places))
    )
    return lowest[np.argsort(numbers[lowest])]
