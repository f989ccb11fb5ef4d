"""The ``micrograph`` command. Its commands import what they need, so that ``--help`` is instant."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

app = typer.Typer(
    help="Turn micrographs into measured objects and phases.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
# File names are never read as markup.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


@app.command()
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
    with _plain_errors(), _stopping_cleanly(out), ExitStack() as contexts:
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
            announce=contexts.enter_context(_progress()),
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


@app.command()
def demo(
    viewer: Annotated[
        bool, typer.Option(help="Open the layers in napari if there is a display.")
    ] = True,
) -> None:
    """Find and measure the pores of a simulated X-ray."""
    with _progress() as announce:
        announce("Finding pores (the first run compiles for up to a minute)")
        from napari_micrograph.recipes.demo import run_demo

        result = run_demo()
    for name, value in result.summary.items():
        console.print(f"{name + ':':17}{value}")
    has_display = sys.platform != "linux" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    if viewer and has_display:
        from napari_micrograph.widgets.demo import open_demo

        with _plain_errors():
            open_demo(result)
    elif viewer:
        console.print("There is no display, so napari stays closed.")


@app.command()
def recipes(
    name: Annotated[str, typer.Argument(help="Print this one, to copy and edit.")] = "",
) -> None:
    """List the built-in recipes, or print one."""
    from napari_micrograph.recipes.recipe import builtin_recipes, open_recipe, recipe_text

    with _plain_errors():
        if name:
            typer.echo(recipe_text(name), nl=False)
        for builtin in [] if name else builtin_recipes():
            console.print(f"{builtin:12}{open_recipe(builtin).description}")


@app.command()
def methods(name: Annotated[str, typer.Argument(help="Explain this one.")] = "") -> None:
    """List the methods that a recipe can use, or explain one."""
    from rich.markdown import Markdown

    from napari_micrograph.catalog import all_methods, find_method
    from napari_micrograph.recipes.help import method_help

    with _plain_errors():
        if name:
            Console().print(Markdown(method_help(find_method(name))))
        for method in [] if name else all_methods():
            console.print(f"{method.name:24}{method.doc.short_description}")


@contextmanager
def _plain_errors() -> Iterator[None]:
    from napari_micrograph.core import InputError

    try:
        yield
    except (InputError, OSError) as error:
        errors.print(f"Error: {error}", style="red")
        raise typer.Exit(1) from None


@contextmanager
def _stopping_cleanly(out: Path) -> Iterator[None]:
    """Let a run that is told to stop remove its unfinished files, and say so."""
    from napari_micrograph.files.atomic import UNFINISHED

    for leftover in out.glob(f"{UNFINISHED}*"):
        errors.print(
            f"{leftover} is from a run that was killed. Delete it, unless that still runs."
        )
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        errors.print("Stopped. Only the results of finished images were kept.", style="red")
        raise typer.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """A progress bar for the methods called inside, and a function that names the current step."""
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from napari_micrograph.core import Job

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("", total=1.001)  # never complete, which would stop the clock

        def announce(text: str) -> None:
            bar.update(task, description=text, completed=0)
            if bar.disable:
                errors.print(text)

        with Job(lambda share: bar.update(task, completed=share)):
            yield announce
