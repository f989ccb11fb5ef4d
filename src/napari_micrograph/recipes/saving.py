"""Running a recipe on one input of a batch, and saving what it finds."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from napari_micrograph.catalog import find_method
from napari_micrograph.core import Micrograph, Role, Run
from napari_micrograph.core.method import Output, main_result
from napari_micrograph.files.kinds import kind_for, save_any
from napari_micrograph.plots.overlay import picture_of, png_bytes
from napari_micrograph.recipes.figures import about, label_figures, table_figures
from napari_micrograph.recipes.receipts import ImageReceipt
from napari_micrograph.recipes.recipe import Recipe, Step
from napari_micrograph.recipes.runner import run_steps

_MOST_VALUES = 8


def saved_roles(recipe: Recipe) -> dict[str, Role]:
    """What each saved step writes."""
    return {step.name: step.saved_role for step in recipe.steps if step.save}


def analyse(
    recipe: Recipe,
    data: Any,
    folders: tuple[Path, Path],
    receipt: ImageReceipt,
    announce: Callable[[str], object],
) -> None:
    """Save the results in the first of `folders`, and note in `receipt` what the report needs."""
    folder, scratch = folders
    receipt.about = about(data)
    has_overlay = Role.LABELS in saved_roles(recipe).values()
    measured, counted = (_read_by(recipe, name) for name in ("measure_objects", "phase_fractions"))
    for step, run in run_steps(recipe, data, lambda step: announce(step.name), scratch):
        receipt.estimates[step.name] = {name: _plain(v) for name, v in run.estimates.items()}
        output = step.saved_output(run.result) if step.save else None
        if step.name in measured:
            receipt.figures[step.name] = _label_figures(main_result(run.result), data, True)
        if output is None:
            continue
        announce(f"saving {step.name}")
        output = _computed(output, run, scratch / f"{step.name}.part")
        _save(step, output, folder, receipt)
        if output.role is Role.LABELS and step.name not in measured | counted:
            receipt.figures[step.name] = _label_figures(output.value, data, _gives_ids(step))
        # Label images look black in an ordinary viewer. Outlines would repeat their picture.
        is_repeat = has_overlay and output.role is Role.SHAPES
        if not is_repeat and output.role in (Role.SHAPES, Role.POINTS):
            receipt.figures[step.name] = {output.role.value.capitalize(): len(output.value)}
        if not is_repeat and (picture := picture_of(output, data)) is not None:
            receipt.pictures[step.name] = f"{step.name}-overlay.png"
            (folder / receipt.pictures[step.name]).write_bytes(png_bytes(picture))
        del output, run  # a large table would outlive its last use


def _save(step: Step, output: Output, folder: Path, receipt: ImageReceipt) -> None:
    data = output.value
    if output.role is Role.TABLE:
        receipt.figures[step.name] = table_figures(data)
        receipt.tables.append(step.name)
        data = data.drop(columns="image", errors="ignore")
        data.insert(0, "image", receipt.name)
    save_any(data, output.role, folder / (step.name + kind_for(output.role).suffix))


def _label_figures(labels: Any, data: Any, are_objects: bool) -> dict[str, float | None]:
    if not isinstance(labels, Micrograph):
        return {}
    return label_figures(labels, data if isinstance(data, Micrograph) else None, are_objects)


def _computed(output: Output, run: Run, path: Path) -> Output:
    """`run_steps` has stored a lazy main result. Another part would be computed for each use."""
    if output.value is main_result(run.result) or not getattr(output.value, "is_lazy", False):
        return output
    from napari_micrograph.chunks.storing import stored  # dask and zarr are slow to import

    return output._replace(value=stored(output.value, path))


def _gives_ids(step: Step) -> bool:
    """Whether the step numbers objects, so that a number means nothing in another image."""
    method = find_method(step.method)
    return method.menu == "objects" or method.name in ("label_objects", "measure_lamellae")


def _read_by(recipe: Recipe, method: str) -> set[str]:
    """The steps whose result a saved step of `method` measures."""
    return {step.inputs[0] for step in recipe.steps if step.save and step.method == method}


def _plain(value: Any) -> Any:
    """A number as it is, and anything else as short text."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, dict):
        value = [f"{name}: {short(item)}" for name, item in value.items()]
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value if is_number and np.isfinite(value) else short(value)


def short(value: Any) -> str:
    if isinstance(value, list | tuple):
        items = map(short, value[:_MOST_VALUES])
        return f"[{', '.join(items)}{', …' * (len(value) > _MOST_VALUES)}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)
