"""Saving a plan as a recipe or a script, with the data that it needs in a folder beside it."""

from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from napari_micrograph import __version__
from napari_micrograph.chunks import loaded
from napari_micrograph.core import InputError, Micrograph, Role
from napari_micrograph.files.atomic import written_whole
from napari_micrograph.files.images import open_image
from napari_micrograph.files.kinds import kind_for, save_any
from napari_micrograph.recipes.history import Given, Plan
from napari_micrograph.recipes.input_notes import InputNotes, checksum_of
from napari_micrograph.recipes.recipe import INPUT
from napari_micrograph.recipes.script import script_for


class Exported(NamedTuple):
    path: Path
    input: Path  # the file on which it gives what was seen
    is_for_one_image: bool


def export(plan: Plan, path: str | Path, *, overwrite: bool = False) -> Exported:
    """Write a recipe (``*.toml``) or a script (``*.py``), whole or not at all."""
    path = Path(path).absolute()
    if path.suffix not in (".toml", ".py"):
        raise InputError(f"End {path.name} in .toml for a recipe, or in .py for a script.")
    # Never an existing folder: another recipe or script may rely on what is in it.
    folders = (path.with_name(f"{path.stem}-files" + f"-{n}" * (n > 1)) for n in count(1))
    folder = next(folder for folder in folders if not folder.exists())
    original = _as_in_its_file(plan.input)
    beside = plan.files | ({} if original else {INPUT: plan.input})
    paths = {n: Path(folder.name, n + kind_for(g.role).suffix) for n, g in beside.items()}
    source = plan.input.path if original else paths[INPUT]
    assert source is not None
    regions = {step.region for step in plan.recipe.steps}
    drawn = [n for n, g in plan.files.items() if g.role is not Role.MODEL and n not in regions]
    changes = {
        "description": f"Exported from napari by napari-micrograph {__version__}.",
        "input": _notes(plan.input, original, tied=bool(drawn)),
        "files": {name: paths[name] for name in plan.files},
    }
    recipe = plan.recipe.model_copy(update=changes).check()
    as_script = path.suffix == ".py"
    with written_whole(path, overwrite=overwrite) as scratch:
        text = script_for(recipe, source, original) if as_script else recipe.to_toml()
        scratch.write_text(text, "utf-8")
        if beside:
            with written_whole(folder, overwrite=False) as unfinished:
                for name, given in beside.items():
                    save_any(given.data, given.role, unfinished / paths[name].name)
    return Exported(path, path.parent / source, bool(drawn))


def _as_in_its_file(given: Given) -> Micrograph | None:
    """The image as we read its file, unless that is not what the viewer had."""
    if given.path is None or not isinstance(given.data, Micrograph):
        return None
    try:
        image, seen = open_image(given.path), given.data
        if (image.shape, image.dtype, image.region) != (seen.shape, seen.dtype, seen.region):
            return None
        if seen.is_lazy:
            return image if checksum_of(image) == checksum_of(seen) else None
        return image if np.array_equal(loaded(image).data, seen.data, equal_nan=True) else None
    except InputError:  # another plugin's format, or a file that has gone
        return None


def _notes(given: Given, original: Micrograph | None, tied: bool) -> InputNotes:
    seen = given.data
    if not isinstance(seen, Micrograph):
        return InputNotes()
    stated = original or Micrograph(seen.data)
    notes: dict[str, Any] = {"checksum": checksum_of(seen)} if tied else {}
    if seen.axes != stated.axes:
        notes["axes"] = seen.axes
    # Whoever tuned the steps on a sample must not get its pixel size for their own images.
    if seen.pixel_size and not given.is_sample and not _same_size(seen, stated):
        notes |= {"pixel_size": seen.pixel_size, "unit": seen.unit, "instead_of": stated.pixel_size}
    return InputNotes(**notes)


def _same_size(a: Micrograph, b: Micrograph) -> bool:
    return (a.unit, a.pixel_size.keys()) == (b.unit, b.pixel_size.keys()) and all(
        np.isclose(size, b.pixel_size[axis], rtol=1e-9, atol=0)
        for axis, size in a.pixel_size.items()
    )
