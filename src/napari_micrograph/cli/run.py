"""``micrograph run``."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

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
    """Run a recipe on images, and write tables, labels, outlines and a report."""
    with plain_errors(), stopping_cleanly(out), ExitStack() as contexts:
        from napari_micrograph.recipes.batch import run_batch
        from napari_micrograph.recipes.recipe import open_recipe
        from napari_micrograph.recipes.sources import Adjustments, list_inputs, parse_region

        chosen = open_recipe(recipe)
        for change in changes or []:
            chosen = chosen.with_change(change)
        adjust = Adjustments(pixel_size, parse_region(region), on_cluster=bool(scheduler))
        if scheduler:
            from napari_micrograph.chunks.scheduling import cluster_at

            contexts.enter_context(cluster_at(scheduler))
        sections = run_batch(
            chosen,
            Path(recipe).stem,
            inputs if stack else list_inputs(inputs),
            out.absolute(),
            adjust=adjust,
            overwrite=overwrite,
            announce=contexts.enter_context(progress()),
        )
    for section in sections:
        if section.error:
            errors.print(f"{section.name}: {section.error}", style="red")
        else:
            figures = [f"{name.lower()}: {value}" for name, value in section.figures.items()]
            console.print(f"{section.name}: {', '.join(figures) or 'done'}")
    if not all(section.error for section in sections):
        console.print(f"Report: {out / 'report.html'}")
    raise typer.Exit(int(any(section.error for section in sections)))
