"""Scores of classes, from a table of `overlaps`."""

import numpy as np
import pandas as pd

from napari_micrograph.core import InputError

_MOST_CLASSES = 1000


def class_scores(pairs: pd.DataFrame) -> dict[str, float]:
    """The mean IoU and error rate, and the IoU of each class that either side has."""
    found, true = (pairs.groupby(side)["pixels"].sum() for side in ("found", "true"))
    shared = pairs[pairs["found"] == pairs["true"]].groupby("true")["pixels"].sum()
    both = found.add(true, fill_value=0)
    shared = shared.reindex(both.index, fill_value=0)
    ious = shared / (both - shared)
    overall = {"mean_iou": ious.mean(), "error_rate": 1 - shared.sum() / true.sum()}
    return overall | {f"iou_{label}": iou for label, iou in ious.items()}


def best_numbers(pairs: pd.DataFrame) -> dict[int, int]:
    """For each class that was found, the true one that it stands for, or else an unused number.

    Classes are paired one to one so that most pixels agree. A 0 on both sides stays the background.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    table = pairs.pivot_table("pixels", "found", "true", "sum", fill_value=0)
    numbers = {0: 0} if 0 in table.index and 0 in table.columns else {}
    free = table.drop(index=list(numbers), columns=list(numbers))
    rows, columns = linear_sum_assignment(free, maximize=True)
    numbers |= dict(zip(free.index[rows].tolist(), free.columns[columns].tolist(), strict=True))
    surplus = table.index.difference(list(numbers)).tolist()
    return numbers | {label: n for n, label in enumerate(surplus, int(table.columns.max()) + 1)}


def renumbered(pairs: pd.DataFrame, numbers: dict[int, int]) -> pd.DataFrame:
    return pairs.assign(found=pairs["found"].map(numbers).astype(np.int64))


def is_numbered_otherwise(pairs: pd.DataFrame) -> bool:
    """Whether the classes plainly agree, but under other numbers.

    The test is strict, because pairing the classes of a poor result would flatter it.
    """
    found, true = set(pairs["found"]), set(pairs["true"])
    if found.isdisjoint(true) or (0 in found ^ true and len(found) == len(true)):
        return True  # as when one counts from 0 and the other from 1
    if not (found <= true or true <= found):
        return False
    before, after = class_scores(pairs), class_scores(renumbered(pairs, best_numbers(pairs)))
    return bool(after["mean_iou"] > 0.5 and after["error_rate"] < before["error_rate"] / 2)


def check_class_count(pairs: pd.DataFrame) -> None:
    if (count := max(pairs["found"].nunique(), pairs["true"].nunique())) > _MOST_CLASSES:
        raise InputError(
            f"{count:,} labels are too many to compare as classes; the limit is "
            f"{_MOST_CLASSES:,}. Set kind to 'objects'."
        )
