"""Running a recipe on files, and saving what it finds."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import imageio.v3 as iio
import pandas as pd

from napari_micrograph.catalog import find_method
from napari_micrograph.core import InputError, Micrograph, Role
from napari_micrograph.core.method import Output
from napari_micrograph.files.atomic import written_together, written_whole
from napari_micrograph.files.images import save_image
from napari_micrograph.files.inputs import open_any
from napari_micrograph.files.models import save_model
from napari_micrograph.files.outlines import save_outlines
from napari_micrograph.files.tables import save_table
from napari_micrograph.plots.overlay import overlay
from napari_micrograph.recipes.recipe import Recipe
from napari_micrograph.recipes.report import Section, report_html
from napari_micrograph.recipes.runner import run_steps


def run_batch(
    recipe: Recipe,
    title: str,
    paths: Sequence[Path],
    out: Path,
    *,
    pixel_size: float | None = None,
    overwrite: bool = False,
    announce: Callable[[str], object] = lambda text: None,
) -> list[Section]:
    """Write a folder per input, a table per saved measurement, and the report.

    An input that cannot be analysed is noted in its section, and the others go on.
    """
    folders = [out / name for name in _folder_names(paths)]
    saved_tables = [out / f"{step.name}.csv" for step in recipe.steps if step.save]
    _refuse_to_replace([*folders, *saved_tables, out / "report.html"], paths, overwrite)
    sections, tables = [], defaultdict(list)
    for path, folder in zip(paths, folders, strict=True):
        section = Section(folder.name + path.suffix)
        sections.append(section)
        try:
            data = open_any(path)
            if pixel_size and isinstance(data, Micrograph):
                data = replace(
                    data, pixel_size={**data.pixel_size, "Y": pixel_size, "X": pixel_size}
                )
            with written_together(folder) as scratch:
                found = _analyse(recipe, data, scratch, section, announce)
        except InputError as error:
            section.error = str(error)
            continue
        for name, table in found.items():
            table.insert(0, "image", section.name)
            tables[name].append(table)
    for name, parts in tables.items():
        save_table(pd.concat(parts, ignore_index=True), out / f"{name}.csv", overwrite=overwrite)
    if not all(section.error for section in sections):
        with written_whole(out / "report.html", overwrite=overwrite) as scratch:
            scratch.write_text(report_html(title, recipe.description, sections), "utf-8")
    return sections


def _folder_names(paths: Sequence[Path]) -> list[str]:
    """The inputs' names, numbered where they would collide on any file system."""
    names: dict[str, str] = {}
    for path in paths:
        name, number = path.stem, 1
        while name.lower() in names:
            number += 1
            name = f"{path.stem}-{number}"
        names[name.lower()] = name
    return list(names.values())


def _refuse_to_replace(targets: list[Path], inputs: Sequence[Path], overwrite: bool) -> None:
    holding_inputs = {path.resolve() for path in inputs} | {
        path.resolve().parent for path in inputs
    }
    for target in filter(Path.exists, targets):
        if target.resolve() in holding_inputs:
            raise InputError(
                f"The results could replace an input in {target}. Choose another --out."
            )
        if not overwrite:
            raise InputError(f"{target} exists already. Choose another --out, or add --overwrite.")


def _analyse(
    recipe: Recipe, data: Any, folder: Path, section: Section, announce: Callable[[str], object]
) -> dict[str, pd.DataFrame]:
    """Save one input's results in `folder`, except its tables, which are returned."""
    tables = {}
    for step, run in run_steps(recipe, data, lambda step: announce(f"{section.name}: {step.name}")):
        section.add_step(step, run)
        if not step.save:
            continue
        output = find_method(step.method).outputs(run.result)[0]
        if output.role is Role.TABLE:
            section.add_table(output.value, data)
            tables[step.name] = output.value.copy(deep=False)
        else:
            _save(output, folder / step.name)
        if output.role is Role.LABELS and isinstance(data, Micrograph):
            # Label images look black in an ordinary viewer.
            picture = overlay(data, output.value)
            iio.imwrite(folder / f"{step.name}-overlay.png", picture, compress_level=1)
            section.add_overlay(step.name, picture)
    return tables


def _save(output: Output, stem: Path) -> None:
    save, suffix = _WRITERS.get(output.role, (save_image, ".tif"))
    save(output.value, stem.with_suffix(suffix))


_WRITERS: dict[Role, tuple[Callable[..., None], str]] = {
    Role.SHAPES: (save_outlines, ".geojson"),
    Role.POINTS: (save_table, ".csv"),
    Role.MODEL: (save_model, ".npz"),
}
