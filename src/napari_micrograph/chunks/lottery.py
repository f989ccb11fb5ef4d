"""A seeded random sample of positions that does not depend on the tiles."""

import numpy as np


def tickets(places: np.ndarray, seed: int) -> np.ndarray:
    """A different random number for each place, by SplitMix64. The lowest ones are the sample."""
    mixed = places.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return mixed


def drawn(places: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The indices of at most `count` places, in the order of their tickets."""
    numbers = tickets(places, seed)
    lowest = (
        np.argpartition(numbers, count)[:count] if len(places) > count else np.arange(len(places))
    )
    return lowest[np.argsort(numbers[lowest])]
