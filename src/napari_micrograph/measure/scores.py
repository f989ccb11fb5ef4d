"""Comparing labels with a reference."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from napari_micrograph.chunks import Tile, map_tiles
from napari_micrograph.chunks.inputs import inside, prepare_inputs
from napari_micrograph.core import (
    Fit,
    InputError,
    Method,
    Micrograph,
    Settings,
    Table,
    WholeLabels,
    method,
)
from napari_micrograph.core.method import main_result
from napari_micrograph.measure import class_scores as classes
from napari_micrograph.measure.label_meaning import are_masks, are_solid, estimate_meaning
from napari_micrograph.measure.label_objects import label_objects
from napari_micrograph.measure.overlaps import (
    array_overlaps,
    frame_key,
    matched_objects,
    object_scores,
    overlaps,
    shared_runs,
)

__all__ = ["object_f1"]

DIFFERENCES = {0: "agreed", 1: "missed", 2: "extra", 3: "another class or object"}
_NO_PARTNER = np.iinfo(np.int64).min


class Scores(NamedTuple):
    scores: Table
    differences: WholeLabels


class _KeepingTheRegion:
    """Like `Objects`, which would make the pixels outside a region pass for agreed background."""

    def run(self, method: Method, data: Sequence[Any], settings: Settings) -> tuple[Any, list[Fit]]:
        labels, reference = prepare_inputs(method, data)
        region = getattr(data[0], "region", None) or getattr(data[1], "region", None)
        reference = replace(reference, region=region)
        estimates = estimate_meaning(labels, reference, settings)
        result = method.function(labels, reference, **dict(settings) | estimates)
        return result, [Fit(estimates)] * bool(estimates)


@method(title="Score against a reference", menu="measure", chunks=_KeepingTheRegion())
def score_labels(
    labels: WholeLabels,
    reference: WholeLabels,
    /,
    *,
    kind: Literal["classes", "objects"] | None = None,
    zero: Literal["background", "unlabelled"] | None = None,
    renumber: bool | None = None,
) -> Scores:
    """Compare a result with reference labels by IoU, error rate and object F1, and map the errors.

    Objects match if their IoU is above 0.5, whatever their ids. Their IoU and error rate are those
    of foreground (1) and background (0). A mask's objects are its connected pieces. The frames of a
    series are pooled.

    Parameters
    ----------
    labels
        The result to score.
    reference
        The labels that are taken to be true.
    kind
        Whether a number stands for a class or for one object. By default it is an object if most
        numbers cover one solid piece each.
    zero
        Whether 0 in a reference of classes is scored, or left out as between scribbles. By default
        it is left out if the result has no 0 and no class that the reference lacks.
    renumber
        Pair each class with the reference class that it overlaps most, as a clustering needs. By
        default only if the two plainly differ in their numbering.

    Returns
    -------
    scores
        One row: ``mean_iou``, ``error_rate``, for objects and masks ``object_f1`` and the counts
        behind it, and ``iou_N`` for each class. After renumbering, ``found_as_N`` is the number
        that class N has in the result.
    differences
        0 where the two agree, 1 where the result misses something, 2 where it has something extra,
        and 3 where it has another class, or an object that does not match the reference's.

    Examples
    --------
    >>> scores, differences = mg.score_labels([[5, 5, 0, 0, 9]], [[1, 1, 1, 0, 0]])
    >>> scores[["iou_1", "error_rate", "object_f1"]].round(2)
       iou_1  error_rate  object_f1
    0    0.5         0.4       0.67
    >>> differences
    array([[0, 0, 1, 0, 2]], dtype=uint8)
    """
    region, reference = reference.region, replace(reference, region=None)
    pairs = overlaps(labels, reference, region)
    skips_zero = kind == "classes" and zero == "unlabelled"
    pairs = pairs[pairs["true"] != 0] if skips_zero else pairs
    if not pairs[["found", "true"]].to_numpy().any():  # nothing is labelled, so nothing is scored
        blank = map_tiles(_blank, labels, reference, dtype=np.uint8)
        return Scores(pd.DataFrame(columns=["mean_iou", "error_rate"], dtype=float), blank)
    if kind == "objects":
        labels = _as_objects(labels, pairs, "found", "true")
        reference = _as_objects(reference, pairs, "true", "found")
        pairs = overlaps(labels, reference, region)
        row = object_scores(pairs) | classes.class_scores(_as_masks(pairs))
        matches = matched_objects(pairs).groupby("frame")
        partners = {frame: part.set_index("found")["true"] for frame, part in matches}
    else:
        classes.check_class_count(pairs)
        numbers = classes.best_numbers(pairs) if renumber else {n: n for n in pairs["found"]}
        row = {}
        if are_masks(pairs) and not skips_zero:
            found, true = (label_objects.function(mask) for mask in (labels, reference))
            row = object_scores(overlaps(found, true, region))
        elif are_solid(reference, set(pairs["true"].tolist())):  # which could be objects as well
            row = object_scores(pairs)
        row |= classes.class_scores(classes.renumbered(pairs, numbers))
        row |= {f"found_as_{new}": old for old, new in numbers.items() if renumber}
        partners = dict.fromkeys(pairs["frame"].unique(), pd.Series(numbers))
    differences = map_tiles(
        partial(_differences, skips_zero, region),
        labels,
        reference,
        dtype=np.uint8,
        shared=partners,
    )
    return Scores(pd.DataFrame([dict.fromkeys(["mean_iou", "error_rate"]) | row]), differences)


def _as_masks(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.assign(found=1 * (pairs["found"] != 0), true=1 * (pairs["true"] != 0))


def _as_objects(labels: Micrograph, pairs: pd.DataFrame, side: str, other: str) -> Micrograph:
    """Ids as they are. Of a mask or two classes, the connected pieces of the foreground."""
    values, outside = pairs[side].unique(), pairs[pairs[other] == 0]
    if len(values) > 2 or not (0 in values or len(outside)):
        return labels
    background = 0 if 0 in values else outside.groupby(side)["pixels"].sum().idxmax()
    return label_objects.function(map_tiles(partial(_foreground, background), labels, dtype=bool))


def _foreground(background: int, tile: Tile, block: np.ndarray) -> np.ndarray:
    return (block != background) & (block != 0)


def _blank(tile: Tile, found: np.ndarray, true: np.ndarray) -> np.ndarray:
    return np.zeros(found.shape, np.uint8)


def _differences(
    skips_zero: bool,
    region: Any,
    tile: Tile,
    labels: np.ndarray,
    reference: np.ndarray,
    partners: dict,
) -> np.ndarray:
    found, true, lengths = shared_runs(labels, reference)
    own = partners.get(frame_key(tile), pd.Series(dtype=np.int64))
    rows = own.index.get_indexer(found)
    meant = np.where((rows < 0) & (found == 0), 0, np.r_[own.to_numpy(), _NO_PARTNER][rows])
    agreed = (meant == true) | (skips_zero & (true == 0))
    codes = np.select([agreed, meant == 0, true == 0], [0, 1, 2], 3).astype(np.uint8)
    return codes.repeat(lengths).reshape(labels.shape) * inside(region, tile)


def object_f1(labels: Any, truth: Any) -> float:
    """The F1 score of objects in memory, where a match needs an IoU above 0.5.

    `score_labels` gives more scores, and takes lazy images.

    Examples
    --------
    >>> mg.object_f1([[1, 1, 0, 2]], [[7, 7, 7, 0]])
    0.6666666666666666
    """
    labels, truth = main_result(labels), main_result(truth)
    if np.shape(labels) != np.shape(truth):
        raise InputError(
            f"The labels have the shape {np.shape(labels)}, the truth {np.shape(truth)}."
        )
    return object_scores(array_overlaps(np.asarray(labels), np.asarray(truth)))["object_f1"]
