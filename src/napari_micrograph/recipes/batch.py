"""Running a recipe on many files."""

import errno
import hashlib
import json
import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from napari_micrograph import __version__
from napari_micrograph.core import Cancelled, InputError, Micrograph, Role, current_job
from napari_micrograph.core.errors import plain_message
from napari_micrograph.files.kinds import open_any
from napari_micrograph.recipes.combining import combine_tables
from napari_micrograph.recipes.input_notes import InputNotes
from napari_micrograph.recipes.receipts import ImageReceipt, checksum, input_checksum
from napari_micrograph.recipes.recipe import Recipe, open_recipe
from napari_micrograph.recipes.report import Analysed, write_report
from napari_micrograph.recipes.results_folder import ResultsFolder
from napari_micrograph.recipes.saving import analyse, saved_roles
from napari_micrograph.recipes.sources import Adjustments, Source, list_sources, readable

__all__ = ["run_batch"]

REPORT = "report.html"
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)  # which the next image would meet too


class Progress(NamedTuple):
    done: int
    total: int
    text: str
    failures: dict[str, str]


class Batch(NamedTuple):
    report: Path | None
    tables: dict[str, Path]
    figures: dict[str, dict[str, dict[str, float | None]]]
    failures: dict[str, str]
    kept: int

    @property
    def summary(self) -> str:
        total = len(self.figures) + len(self.failures)
        kept = f", {self.kept:,} of them in an earlier run" * bool(self.kept)
        failed = f" {len(self.failures):,} failed." * bool(self.failures)
        return (
            f"Analysed {len(self.figures):,} of {total:,} image{'s' * (total > 1)}{kept}.{failed}"
        )


def run_batch(
    recipe: Recipe | str | Path,
    inputs: str | Path | Iterable[str | Path],
    out: str | Path,
    *,
    pixel_size: float | None = None,
    region: Any = None,
    stack: bool = False,
    overwrite: bool = False,
    lazy: bool = False,
    title: str = "",
    on_progress: Callable[[Progress], object] = lambda progress: None,
) -> Batch:
    """Run a recipe on files or folders, and write results, combined tables and a report to `out`.

    A file that cannot be analysed is noted, and the others go on. The same call resumes a run that
    was stopped. Returns the paths of the ``report`` (None if all failed) and of the ``tables`` by
    step, the ``figures`` and the ``failures`` by image, and how many results were ``kept`` from an
    earlier run.

    Parameters
    ----------
    recipe
        A `Recipe`, its file, or a built-in name.
    inputs
        Images, folders of them, or tables of points.
    out
        The folder for the results.
    pixel_size
        The width of a pixel in µm, instead of the file's.
    region
        The part of each image to analyse: slices, a shapely polygon or a GeoJSON file.
    stack
        Take a folder as the slices of one volume.
    overwrite
        Replace earlier results. Otherwise a run that would is refused before it starts.
    lazy
        Read even small images in chunks, so that an active dask cluster computes them.
    title
        The report's heading. By default the recipe's name.
    on_progress
        Called before each step with the images ``done``, their ``total``, a ``text`` and the
        ``failures`` so far.
    """
    if not isinstance(recipe, Recipe):
        title, recipe = title or Path(recipe).stem, open_recipe(recipe)
    adjust, out = Adjustments(pixel_size, region, lazy), Path(out).absolute()
    roles = saved_roles(recipe.check())
    if not roles:
        raise InputError("The recipe saves nothing. Add save = true to the steps that you want.")
    tables = {step: f"{step}.csv" for step, role in roles.items() if role is Role.TABLE}
    combined = [*tables.values(), REPORT]
    sources = list_sources([inputs] if isinstance(inputs, str | Path) else inputs, stack, combined)
    results = ResultsFolder(out, _key(recipe, adjust), overwrite)
    receipts: dict[Source, ImageReceipt] = {}
    failures: dict[str, str] = {}

    def announce(subject: str, doing: str) -> None:
        current_job().check()
        text = f"{subject}: {doing}" if subject else doing
        on_progress(Progress(len(receipts) + len(failures), len(sources), text, failures))

    with results.locked():
        announce("", "Looking for earlier results")
        results.check(sources, combined, recipe.files.values())
        receipts |= {s: receipt for s in sources if (receipt := results.finished(s))}
        kept = len(receipts)
        # An image during which a run was killed may be the cause, so the others go first.
        waiting = [source for source in sources if source not in receipts]
        for source in sorted(waiting, key=lambda source: results.deaths[source.folder]):
            try:
                receipts[source] = _run(
                    recipe, source, adjust, results, partial(announce, source.name)
                )
            except Exception as error:
                if isinstance(error, Cancelled) or getattr(error, "errno", None) in _DISK_FAULTS:
                    raise
                failures[source.name] = readable(plain_message(error, logging.INFO))
        failures = {s.name: failures[s.name] for s in sources if s.name in failures}
        done = [Analysed(s, receipts[s], out / s.folder) for s in sources if s in receipts]
        if not done:
            return Batch(None, {}, {}, failures, 0)
        announce("", "Writing the tables and the report")
        with results.writing_combined([image.source.folder for image in done]) as scratch:
            for name in tables.values():
                combine_tables([image.folder / name for image in done], scratch / name)
            write_report(scratch / REPORT, title, recipe, adjust.described(), done, failures)
        for source in set(sources) - set(receipts):
            results.remove_outdated(source)
    figures = {image.source.name: image.receipt.figures for image in done}
    return Batch(out / REPORT, {s: out / n for s, n in tables.items()}, figures, failures, kept)


def _run(
    recipe: Recipe,
    source: Source,
    adjust: Adjustments,
    results: ResultsFolder,
    announce: Callable[[str], None],
) -> ImageReceipt:
    announce("reading")
    if results.deaths[source.folder] > 1:
        raise InputError(
            "Two runs were killed during this image, perhaps for lack of memory, so it was left "
            "out. Run again to try it once more."
        )
    receipt = ImageReceipt(key=results.key, name=source.name)
    with results.writing_image(source, receipt) as folders:
        receipt.source = input_checksum(source.path)
        # The recipe's notes come first, so that the options win and the overlays show both.
        data = recipe.input.applied_to(open_any(source.path))
        data = adjust(data) if isinstance(data, Micrograph) else data
        analyse(recipe.model_copy(update={"input": InputNotes()}), data, folders, receipt, announce)
    return receipt


def _key(recipe: Recipe, adjust: Adjustments) -> str:
    """Changes with anything but the input that could change a result."""
    files = {name: checksum(path) for name, path in recipe.files.items()}
    steps = recipe.model_dump(mode="json", exclude_defaults=True, exclude={"files", "description"})
    facts = json.dumps([__version__, steps, files, adjust.described()], sort_keys=True)
    return hashlib.sha256(facts.encode()).hexdigest()
