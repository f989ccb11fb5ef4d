"""``micrograph recipes`` and ``micrograph methods``."""

from typing import Annotated

import typer
from rich.console import Console

from napari_micrograph.cli.terminal import console, plain_errors


def recipes(
    name: Annotated[str, typer.Argument(help="Print this one, to copy and edit.")] = "",
) -> None:
    """List the built-in recipes, or print one."""
    from napari_micrograph.recipes.recipe import builtin_recipes, open_recipe, recipe_text

    with plain_errors():
        if name:
            typer.echo(recipe_text(name), nl=False)
        for builtin in [] if name else builtin_recipes():
            console.print(f"{builtin:12}{open_recipe(builtin).description}")


def methods(name: Annotated[str, typer.Argument(help="Explain this one.")] = "") -> None:
    """List the methods that a recipe can use, or explain one."""
    from rich.markdown import Markdown

    from napari_micrograph.catalog import all_methods, find_method
    from napari_micrograph.recipes.help import method_help

    with plain_errors():
        if name:
            Console().print(Markdown(method_help(find_method(name))))
        for method in [] if name else all_methods():
            console.print(f"{method.name:24}{method.doc.short_description}")
