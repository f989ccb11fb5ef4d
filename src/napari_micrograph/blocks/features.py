"""Numbers that describe a block. Each built-in takes a stack of blocks with NaN where missing."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from napari_micrograph.core import InputError

Feature = str | Callable[[np.ndarray], Any]


def _mean(stack: np.ndarray) -> np.ndarray:
    """Each block's mean without its NaN; 0 if nothing is left."""
    rows = stack.reshape(len(stack), stack[0].size)
    total = rows.sum(axis=1)
    if not np.isnan(total).any():
        return total / max(rows.shape[1], 1)
    return np.nansum(rows, axis=1) / np.maximum((~np.isnan(rows)).sum(axis=1), 1)


def _centred(stack: np.ndarray) -> np.ndarray:
    return stack - _mean(stack)[:, None, None]


def _roughness(stack: np.ndarray) -> np.ndarray:
    down, across = (_mean(np.abs(np.diff(stack, axis=axis))) for axis in (1, 2))
    return (down + across) / 2


def _deviation(stack: np.ndarray) -> np.ndarray:
    return np.sqrt(_mean(_centred(stack) ** 2))


def _skewness(stack: np.ndarray) -> np.ndarray:
    centred = _centred(stack)
    return _mean(centred * centred * centred) / np.maximum(_deviation(stack) ** 3, 1e-300)


def _coherence(stack: np.ndarray) -> np.ndarray:
    falling, rising = stack[:, 1:, 1:] - stack[:, :-1, :-1], stack[:, :-1, 1:] - stack[:, 1:, :-1]
    a, b, mixed = _mean(falling**2), _mean(rising**2), _mean(falling * rising)
    return np.hypot(a - b, 2 * mixed) / np.maximum(a + b, 1e-300)


FEATURES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "brightness": _mean,
    "roughness": _roughness,
    "deviation": _deviation,
    "minimum": lambda stack: np.fmin.reduce(stack, axis=(1, 2)),
    "maximum": lambda stack: np.fmax.reduce(stack, axis=(1, 2)),
    "skewness": _skewness,
    "coherence": _coherence,
}


def listed(features: Feature | Sequence[Feature]) -> tuple[Feature, ...]:
    """The setting as a tuple of known names and functions."""
    if isinstance(features, str):
        features = features.replace(",", " ").split()
    chosen = (features,) if callable(features) else tuple(features)
    if not chosen or any(isinstance(f, str) and f not in FEATURES for f in chosen):
        raise InputError(f"Choose features from {', '.join(FEATURES)}; got {list(chosen)}.")
    return chosen


def describe(stack: np.ndarray, features: Sequence[Feature]) -> np.ndarray:
    """A row per block and a column per feature."""
    return np.column_stack(
        [FEATURES[f](stack) if isinstance(f, str) else _users_own(f, stack) for f in features]
    )


def name_of(feature: Feature) -> str:
    return feature if isinstance(feature, str) else getattr(feature, "__name__", "function")


def _users_own(function: Callable[[np.ndarray], Any], stack: np.ndarray) -> np.ndarray:
    values = [function(block) for block in stack]
    if any(np.ndim(value) or value is None for value in values):
        raise InputError(f"{name_of(function)} must return one number per block.")
    return np.array(values, float)
