"""``micrograph demo``."""

import os
import sys
from typing import Annotated

import typer

from napari_micrograph.cli.terminal import console, plain_errors, progress


def demo(
    viewer: Annotated[
        bool, typer.Option(help="Open the layers in napari if there is a display.")
    ] = True,
) -> None:
    """Find and measure the pores of a simulated X-ray."""
    with progress() as announce:
        announce("Finding pores (the first run compiles for up to a minute)")
        from napari_micrograph.recipes.demo import run_demo

        result = run_demo()
    for name, value in result.summary.items():
        console.print(f"{name + ':':17}{value}")
    has_display = sys.platform != "linux" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    if viewer and has_display:
        from napari_micrograph.widgets.demo import open_demo

        with plain_errors():
            open_demo(result)
    elif viewer:
        console.print("There is no display, so napari stays closed.")
