"""The ``micrograph`` command. Its commands import what they need, so that ``--help`` is instant."""

import typer

from napari_micrograph.cli import demo, listings, run, train

app = typer.Typer(
    help="Turn micrographs into measured objects and phases.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (run.run, train.train, demo.demo, listings.recipes, listings.methods):
    app.command()(command)
