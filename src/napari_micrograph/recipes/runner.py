"""Running a recipe on one input."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from napari_micrograph.catalog import find_method
from napari_micrograph.chunks.threads import release_memory
from napari_micrograph.core import InputError, Micrograph, Run
from napari_micrograph.core.method import main_result, map_parts
from napari_micrograph.files.inputs import open_any
from napari_micrograph.recipes.recipe import INPUT, Recipe, Step, open_recipe

__all__ = ["run_recipe"]


def run_recipe(recipe: Recipe | str | Path, data: Any) -> dict[str, Run]:
    """Run a recipe, or the one that `open_recipe` finds, on an image or a table of points.

    Returns each step's run by name, with its ``result``, ``settings`` and ``estimates``.

    Examples
    --------
    >>> runs = mg.run_recipe("pores", mg.xray_pores(side=128, pores=3).image)
    >>> len(runs["objects"].result)
    3
    """
    recipe = recipe if isinstance(recipe, Recipe) else open_recipe(recipe)
    return {step.name: run for step, run in run_steps(recipe, data)}


def run_steps(
    recipe: Recipe,
    data: Any,
    on_step: Callable[[Step], object] = lambda step: None,
    scratch: Path | None = None,
) -> Iterator[tuple[Step, Run]]:
    """Run the steps in turn. With a `scratch` folder, each lazy main result is computed once."""
    results = {INPUT: data} | {name: open_any(path) for name, path in recipe.files.items()}
    for number, step in enumerate(recipe.steps):
        on_step(step)
        run = find_method(step.method).run(
            *(_part(results, n) for n in step.inputs), **step.settings
        )
        if scratch:
            run = run._replace(result=_computed(run.result, scratch / step.name))
        results[step.name] = run.result
        needed = {
            name.partition(".")[0] for later in recipe.steps[number + 1 :] for name in later.inputs
        }
        results = {name: result for name, result in results.items() if name in needed}
        yield step, run
        del run  # a large table would outlive its last use
        if scratch:
            release_memory()


def _computed(result: Any, path: Path) -> Any:
    main = main_result(result)
    if not (isinstance(main, Micrograph) and main.is_lazy):
        return result
    from napari_micrograph.chunks.storing import stored  # dask and zarr are slow to import

    return map_parts(lambda part: stored(part, path) if part is main else part, result)


def _part(results: dict[str, Any], name: str) -> Any:
    """``step``, or one part of its result as ``step.part``."""
    step, _, part = name.partition(".")
    parts = getattr(results[step], "_fields", ())
    if part and part not in parts:
        raise InputError(
            f"Step {step!r} has no part {part!r}. It has: {', '.join(parts) or 'none'}."
        )
    return getattr(results[step], part) if part else results[step]
