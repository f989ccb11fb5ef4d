"""Running a recipe on files, and saving what it finds."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import imageio.v3 as iio
import pandas as pd

from napari_micrograph.catalog import find_method
from napari_micrograph.core import InputError, Micrograph, Role
from napari_micrograph.core.method import Output
from napari_micrograph.files.atomic import scratch_in, written_together, written_whole
from napari_micrograph.files.images import loaded_if_small, save_image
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
    adjust: Callable[[Micrograph], Micrograph] = loaded_if_small,
    overwrite: bool = False,
    announce: Callable[[str], object] = lambda text: None,
) -> list[Section]:
    """Write a folder per input, a table per saved measurement, and the report.

    Each image first goes through `adjust`. An input that cannot be analysed is noted in its
    section, and the others go on.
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
            data = adjust(data) if isinstance(data, Micrograph) else data
            with written_together(folder) as unfinished, scratch_in(out) as scratch:
                found = _analyse(recipe, data, unfinished, scratch, section, announce)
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
    recipe: Recipe,
    data: Any,
    folder: Path,
    scratch: Path,
    section: Section,
    announce: Callable[[str], object],
) -> dict[str, pd.DataFrame]:
    """Save one input's results in `folder`, except its tables, which are returned."""
    tables = {}

    def save(name: str, output: Output) -> None:
        if output.role is Role.TABLE:
            section.add_table(output.value, data)
            tables[name] = output.value.copy(deep=False)
        elif output.role in _WRITERS:
            write, suffix = _WRITERS[output.role]
            write(output.value, folder / (name + suffix))
        else:
            save_image(output.value, folder / f"{name}.ome.tif", labels=output.role is Role.LABELS)
        if output.role is Role.LABELS and isinstance(data, Micrograph):
            # Label images look black in an ordinary viewer.
            picture = overlay(data, output.value)
            iio.imwrite(folder / f"{name}-overlay.png", picture, compress_level=1)
            section.add_overlay(name, picture)

    for step, run in run_steps(
        recipe, data, lambda s: announce(f"{section.name}: {s.name}"), scratch
    ):
        section.add_step(step, run)
        if step.save:
            announce(f"{section.name}: saving {step.name}")
            save(step.name, find_method(step.method).outputs(run.result)[0])
    return tables


_WRITERS: dict[Role, tuple[Callable[..., None], str]] = {
    Role.SHAPES: (save_outlines, ".geojson"),
    Role.POINTS: (save_table, ".csv"),
    Role.MODEL: (save_model, ".npz"),
}
