"""What the user gives for training, as pairs of an image and labels on its pixels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from napari_micrograph.chunks.channels import channel_count, check_channels
from napari_micrograph.chunks.inputs import prepare_inputs
from napari_micrograph.cnn.matching import as_channels
from napari_micrograph.cnn.model import PixelClassifier
from napari_micrograph.core import InputError, Method, Micrograph
from napari_micrograph.core.method import main_result
from napari_micrograph.core.roles import column_named, is_table
from napari_micrograph.pcc.scribbles import filled_strokes, on_one_grid

BACKGROUND = "background"
# The second is QuPath's. A "label" or a "cluster" tells outlined objects apart, and is no class.
CLASS_COLUMNS = ("class", "classification")
_UNNAMED = "object"


class Example(NamedTuple):
    image: Micrograph
    painted: Micrograph  # 0 is unlabelled
    from_polygons: bool  # then classes are painted one higher, since polygons can be of class 0


def read_examples(
    method: Method, images: Any, labels: Any, start: PixelClassifier | None
) -> tuple[list[Example], dict[int, str]]:
    """The examples, and the names of those classes that have one."""
    images, labels = _paired(images, labels)
    columns = {n: _class_column(table) for n, table in enumerate(labels) if is_table(table)}
    values = _values_of([name for column in columns.values() for name in column], start)

    def example(number: int, channels: int) -> Example:
        try:
            image, painted = images[number], labels[number]
            image = as_channels(image, channels) if channels > 1 else image
            if number in columns:
                painted = _filled(painted, [values[name] for name in columns[number]], image)
            image, painted, _ = prepare_inputs(method, [image, painted, start])
            return Example(*on_one_grid(image, painted), number in columns)
        except InputError as error:
            raise InputError(f"Image {number + 1}: " * (len(images) > 1) + str(error)) from None

    examples = [example(number, start.channels if start else 1) for number in range(len(images))]
    counts = [channel_count(example.image) for example in examples]
    if len(set(counts)) > 1:  # some colour pictures may happen to be grey
        examples = [example(number, max(counts)) for number in range(len(images))]
    if len({channel_count(example.image) for example in examples}) > 1:
        raise InputError(
            f"The images must have the same channels, but have {', '.join(map(str, counts))}. "
            "Train a model for each kind."
        )
    if start:
        check_channels(examples[0].image, start.channels)
    return examples, {value: name for name, value in values.items() if isinstance(name, str)}


def _paired(images: Any, labels: Any) -> tuple[list, list]:
    several = _is_list(images) and not _is_pyramid(images)
    images = list(images) if several else [images]
    labels = list(labels) if _is_list(labels) and (several or not _halves(labels)) else [labels]
    if len(images) != len(labels) or not images:
        raise InputError(
            f"Give at least one image, and labels for each: there are {len(images)} images and "
            f"{len(labels)} sets of labels."
        )
    return [main_result(item) for item in images], [main_result(item) for item in labels]


def _is_list(item: Any) -> bool:
    """Whether this holds images or tables, and is not one image written out as nested lists."""
    return isinstance(item, Sequence) and all(hasattr(part, "shape") for part in item)


def _halves(levels: Sequence[Any]) -> bool:
    def halved(large: Any, small: Any) -> bool:
        if is_table(large) or isinstance(large, Micrograph) or large.ndim != small.ndim:
            return False
        changed = [(a, b) for a, b in zip(large.shape, small.shape, strict=True) if a != b]
        return len(changed) >= 2 and all(abs(a - 2 * b) <= 1 for a, b in changed)

    return len(levels) > 1 and all(halved(*pair) for pair in pairwise(levels))


def _is_pyramid(levels: Sequence[Any]) -> bool:
    """Different images can halve in size too, so the two smallest must also look alike."""
    if not _halves(levels):
        return False
    large, small = levels[-2:]
    steps = [1 + (a != b) for a, b in zip(large.shape, small.shape, strict=True)]
    ends = [
        min(a // step, b, 256) for a, b, step in zip(large.shape, small.shape, steps, strict=True)
    ]
    corners = (
        large[tuple(slice(0, end * step, step) for end, step in zip(ends, steps, strict=True))],
        small[tuple(map(slice, ends))],
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        likeness = np.corrcoef([np.asarray(corner, float).ravel() for corner in corners])[0, 1]
    return not likeness < 0.4


def _class_column(table: Any) -> list[int | str]:
    """Each polygon's class, as a number or a name."""
    if (column := column_named(table, *CLASS_COLUMNS)) is None:
        return [_UNNAMED] * len(table)
    return [_as_class(entry, row) for row, entry in enumerate(table[column], 1)]


def _as_class(entry: Any, row: int) -> int | str:
    text = str(entry.get("name") if isinstance(entry, dict) else entry).strip()
    if text in ("", "None", "nan", "<NA>"):
        raise InputError(f"Polygon {row} has no class. Give each polygon a name or a number.")
    try:
        number = float(text)
    except ValueError:
        return BACKGROUND if text.lower() == BACKGROUND else text
    if not (number.is_integer() and 0 <= number < 2**31 - 1):
        raise InputError(
            f"Polygon {row} has the class {text}. Use a name, or a whole number from 0."
        )
    return int(number)


def _values_of(classes: list[int | str], start: PixelClassifier | None) -> dict[int | str, int]:
    """Numbers stand for themselves. New names take the next ones, in alphabetical order."""
    known = dict(zip(start.class_names, start.classes.tolist(), strict=True)) if start else {}
    values: dict[int | str, int] = {n: n for n in classes if isinstance(n, int)}
    for name in sorted({name for name in classes if isinstance(name, str)}):
        unused = max([0, *known.values(), *values.values()]) + 1
        values[name] = known.get(name, 0 if name == BACKGROUND else unused)
    return values


def _filled(table: Any, values: list[int], image: Any) -> Micrograph:
    import shapely  # slow to import

    table = table.assign(**{"class": np.array(values, int) + 1})
    if "geometry" in table:  # the two halves of a bow tie have areas that cancel
        table["geometry"] = shapely.make_valid(table["geometry"].to_numpy(), method="structure")
    return filled_strokes(
        table, replace(image, region=None) if isinstance(image, Micrograph) else image
    )
