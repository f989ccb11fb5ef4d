"""What a report says about how its results were made."""

from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

from napari_micrograph.catalog import find_method
from napari_micrograph.recipes.receipts import ImageReceipt
from napari_micrograph.recipes.recipe import Recipe
from napari_micrograph.recipes.saving import short


class StepText(NamedTuple):
    name: str
    method: str
    title: str
    given: list[str]
    estimated: dict[str, str]  # the range over the images
    citation: int | None


def describe_steps(
    recipe: Recipe, receipts: Sequence[ImageReceipt]
) -> tuple[list[StepText], list[str]]:
    """Each step, and the references that they cite by number: those of the methods' own help."""
    steps = []
    references: dict[str, int] = {}
    for step in recipe.steps:
        method = find_method(step.method)
        if source := method.references.replace("`", ""):
            references.setdefault(source, len(references) + 1)
        settings = dict(method.check(step.settings))
        given = [f"{name} = {short(v)}" for name, v in settings.items() if v is not None]
        found = [receipt.estimates.get(step.name, {}) for receipt in receipts]
        estimated = {
            name: _spread([own[name] for own in found if name in own])
            for name in dict.fromkeys(name for own in found for name in own)
            if settings.get(name) is None
        }
        steps.append(
            StepText(step.name, step.method, method.title, given, estimated, references.get(source))
        )
    return steps, list(references)


def _spread(values: list[Any]) -> str:
    tally = Counter(values)
    if len(tally) == 1:
        return short(values[0])
    if not any(isinstance(value, str) for value in values):
        return f"{min(values):.4g} to {max(values):.4g}, median {median(values):.4g}"
    if len(tally) > 4:
        return "differs by image"
    return ", ".join(f"{short(value)} in {count}" for value, count in tally.most_common())
