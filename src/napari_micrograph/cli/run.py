"""``micrograph run``."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from napari_micrograph.cli.terminal import console, errors, plain_errors, progress, stopping_cleanly


def run(
    recipe: Annotated[
        str, typer.Argument(help="A recipe file, or a name from 'micrograph recipes'.")
    ],
    inputs: Annotated[
        list[Path], typer.Argument(help="Images, folders of them, or tables of points.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the results.")],
    pixel_size: Annotated[
        float | None, typer.Option(help="The width of a pixel in µm, instead of the file's.")
    ] = None,
    region: Annotated[
        str,
        typer.Option(
            help="Analyse only these rows and columns, as in 0:700,20:1000, or GeoJSON polygons."
        ),
    ] = "",
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="STEP.SETTING=VALUE", help="Change a setting of the recipe."),
    ] = None,
    stack: Annotated[
        bool, typer.Option("--stack", help="Take a folder as the slices of one volume.")
    ] = False,
    scheduler: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Compute on this dask.distributed cluster.")
    ] = "",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace earlier results.")
    ] = False,
) -> None:
    """Run a recipe on images, and write tables, labels, outlines and a report.

    The same command resumes a run that was stopped.
    """
    with plain_errors(), stopping_cleanly(), ExitStack() as contexts:
        from napari_micrograph.recipes.batch import run_batch
        from napari_micrograph.recipes.recipe import open_recipe

        chosen = open_recipe(recipe)
        for change in changes or []:
            chosen = chosen.with_change(change)
        if scheduler:
            from napari_micrograph.chunks.scheduling import cluster_at

            contexts.enter_context(cluster_at(scheduler))
        announce = contexts.enter_context(progress())
        batch = run_batch(
            chosen,
            inputs,
            out,
            pixel_size=pixel_size,
            region=region,
            stack=stack,
            overwrite=overwrite,
            lazy=bool(scheduler),
            title=Path(recipe).stem,
            on_progress=lambda now: announce(f"[{now.done}/{now.total}] {now.text}"),
        )
    _print_outcome(batch, out)
    raise typer.Exit(int(bool(batch.failures)))


def _print_outcome(batch: Any, out: Path) -> None:
    from napari_micrograph.recipes.figures import formatted, tables_of_figures

    tables = tables_of_figures(list(batch.figures.values())).values()
    columns = [(name, values.tolist()) for table in tables for name, values in table.items()]
    for row, image in enumerate(batch.figures):
        shown = [(name, formatted(name, values[row])) for name, values in columns]
        figures = [f"{name[0].lower()}{name[1:]}: {text}" for name, text in shown if text != "–"]
        console.print(f"{image}: {', '.join(figures) or 'done'}")
    for image, reason in batch.failures.items():
        errors.print(f"{image}: {reason}", style="red")
    console.print(batch.summary)
    if batch.report:
        console.print(f"Report: {out / batch.report.name}")
