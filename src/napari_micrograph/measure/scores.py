"""Comparing labels with a reference."""

from typing import Any

import numpy as np

from napari_micrograph.core import InputError

__all__ = ["object_f1"]


def object_f1(labels: Any, truth: Any) -> float:
    """The F1 score of objects in memory, where a match needs an IoU above 0.5.

    Examples
    --------
    >>> mg.object_f1([[1, 1, 0, 2]], [[7, 7, 7, 0]])
    0.6666666666666666
    """
    if np.shape(labels) != np.shape(truth):
        raise InputError(
            f"The labels have the shape {np.shape(labels)}, the truth {np.shape(truth)}."
        )
    found_ids, found, found_areas = np.unique(labels, return_inverse=True, return_counts=True)
    true_ids, true, true_areas = np.unique(truth, return_inverse=True, return_counts=True)
    pairs, shared = np.unique(found * len(true_ids) + true, return_counts=True)
    i, j = np.divmod(pairs, len(true_ids))
    overlapping = 2 * shared > found_areas[i] + true_areas[j] - shared
    matches = np.count_nonzero(overlapping & (found_ids[i] != 0) & (true_ids[j] != 0))
    objects = np.count_nonzero(found_ids) + np.count_nonzero(true_ids)
    return float(2 * matches / objects) if objects else 1.0
