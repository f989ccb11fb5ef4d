"""Running a recipe on one input."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from napari_micrograph.catalog import find_method
from napari_micrograph.chunks.inputs import as_micrograph
from napari_micrograph.chunks.threads import release_memory
from napari_micrograph.core import InputError, Micrograph, Run
from napari_micrograph.core.method import main_result, map_parts
from napari_micrograph.core.region import covered_by
from napari_micrograph.core.roles import is_table
from napari_micrograph.files.kinds import open_any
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
    files = {name: open_any(path) for name, path in recipe.files.items()}
    results = {INPUT: recipe.input.applied_to(data), **files}
    for number, step in enumerate(recipe.steps):
        on_step(step)
        run = find_method(step.method).run(*_inputs(step, results, files), **step.settings)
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


def _inputs(step: Step, results: dict[str, Any], files: dict[str, Any]) -> list[Any]:
    inputs = [_part(results, name) if name else None for name in step.inputs]
    if not step.region:
        return inputs
    if not is_table(files[step.region], "geometry"):
        raise InputError(f"Step {step.name!r}: the region must be a GeoJSON file of polygons.")
    region = covered_by(files[step.region])
    return [within(item, region) for item in inputs]


def within(data: Any, region: Any) -> Any:
    """An image limited to `region`; any other input as it is."""
    is_raster = isinstance(data, Micrograph) or hasattr(data, "dtype")
    return as_micrograph(data).within(region) if is_raster else data


def _part(results: dict[str, Any], name: str) -> Any:
    """``step``, or one part of its result as ``step.part``."""
    step, _, part = name.partition(".")
    return getattr(results[step], part) if part else main_result(results[step])
