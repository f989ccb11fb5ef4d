"""What each pixel teaches: the area outside the labels, and the regions kept out of training."""

from collections import defaultdict
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from napari_micrograph.chunks.lottery import tickets
from napari_micrograph.cnn.patches import UNLABELLED, Patch
from napari_micrograph.cnn.prediction import nearby_area
from napari_micrograph.core import current_job

Outside: TypeAlias = Literal["unlabelled", "mostly background", "background"]

IGNORED = -1
PRESUMED = -2  # background, unless it looks like a labelled object
_RIM = 3  # an outline says that its object ends there, so this far around it is background
_BLOCK = 32
_LEAST_HELD, _MOST_HELD = 0.06, 0.2  # of each class's pixels


class Lesson(NamedTuple):
    """A patch with the index of each pixel's class, or IGNORED or PRESUMED."""

    patch: Patch
    taught: np.ndarray
    held: np.ndarray  # the same for the regions that are kept out of training


def are_outlined_objects(patches: list[Patch], value: int) -> bool:
    """Whether a class's areas typically differ from their rims, unlike samples within a phase."""
    from scipy import ndimage  # slow to import

    contrasts: list[float] = []
    for patch in patches:
        current_job().check()
        ids, _ = ndimage.label(patch.classes == value)
        for number, box in enumerate(ndimage.find_objects(ids)[:50], 1):
            wider = tuple(slice(max(0, side.start - _RIM), side.stop + _RIM) for side in box)
            inside, pixels = ids[wider] == number, patch.pixels[wider].astype(float)
            rim = _grown(inside) & ~inside & np.isfinite(pixels).all(axis=-1)
            if rim.any():
                step = np.abs(pixels[inside].mean(axis=0) - pixels[rim].mean(axis=0))
                noise = np.sqrt((pixels[inside].var(axis=0) + pixels[rim].var(axis=0)) / 2)
                contrasts.append((step > 0.8 * noise).any())
    return bool(contrasts) and bool(np.mean(contrasts) > 0.5)


def least_object_area(patches: list[Patch]) -> float:
    """An area around a pixel that labelled objects reach, and specks of noise do not."""
    masks = (patch.classes > 0 for patch in patches)
    found = np.concatenate([nearby_area(objects)[objects][::5] for objects in masks])
    return 0.35 * float(np.quantile(found, 0.05)) if len(found) else 1.0


def lessons_of(
    patches: list[Patch], classes: np.ndarray, outside: Outside, seed: int
) -> list[Lesson]:
    targets = [_targets(patch, classes, outside) for patch in patches]
    blocks = [_block_numbers(patch) for patch in patches]
    held = _held_blocks(patches, targets, blocks, len(classes), seed)
    lessons = []
    for patch, target, numbers in zip(patches, targets, blocks, strict=True):
        is_held = _per_pixel(np.isin(numbers, held), patch)
        parts = (
            np.where(is_held, IGNORED, target),
            np.where(is_held & (target >= 0), target, IGNORED),
        )
        lessons.append(Lesson(patch, *parts))
    return lessons


def _targets(patch: Patch, classes: np.ndarray, outside: Outside) -> np.ndarray:
    """Background, where the outside is taken for it, is the first class."""
    current_job().check()
    target = np.searchsorted(classes, patch.classes).astype(np.int8)
    unlabelled = patch.classes == UNLABELLED
    target[unlabelled] = {"unlabelled": IGNORED, "mostly background": PRESUMED}.get(outside, 0)
    if outside == "mostly background":
        target[unlabelled & _grown(patch.classes > 0)] = 0
    target[~np.isfinite(patch.pixels).all(axis=-1)] = IGNORED
    return target


def _grown(mask: np.ndarray) -> np.ndarray:
    import cv2  # slow to import

    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _RIM + 1,) * 2)
    return cv2.dilate(mask.astype(np.uint8), disc) > 0


def _block_indices(patch: Patch) -> list[np.ndarray]:
    sides = zip(patch.origin, patch.classes.shape, strict=True)
    return [np.arange(first, first + length) // _BLOCK for first, length in sides]


def _block_numbers(patch: Patch) -> np.ndarray:
    """A number for each block of the patch, which is the same in patches that overlap."""
    rows, columns = map(np.unique, _block_indices(patch))
    example, plane = patch.plane
    return ((example * 2**16 + plane) * 2**16 + rows[:, None]) * 2**16 + columns


def _per_pixel(values: np.ndarray, patch: Patch) -> np.ndarray:
    rows, columns = _block_indices(patch)
    return values[rows - rows[0]][:, columns - columns[0]]


def _held_blocks(
    patches: list[Patch], targets: list[np.ndarray], blocks: list[np.ndarray], count: int, seed: int
) -> list[int]:
    """Random blocks, until they hold a fair share of each class that can spare one."""
    areas: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(count))
    for patch, target, numbers in zip(patches, targets, blocks, strict=True):
        current_job().check()
        places = _per_pixel(np.arange(numbers.size).reshape(numbers.shape), patch)[patch.core]
        codes = (places * count + target[patch.core])[target[patch.core] >= 0]
        tally = np.bincount(codes, minlength=numbers.size * count).reshape(-1, count)
        for place in np.flatnonzero(tally.any(axis=1)):
            areas[numbers.flat[place]] += tally[place]
    totals = np.maximum(sum(areas.values(), np.zeros(count)), 1)
    held, shares, candidates = [], np.zeros(count), np.array(list(areas), np.int64)
    for number in candidates[tickets(candidates, seed).argsort()]:
        more = areas[number] / totals
        if (shares[more > 0] < _LEAST_HELD).any() and (shares + more).max() <= _MOST_HELD:
            held.append(number)
            shares += more
    return held
