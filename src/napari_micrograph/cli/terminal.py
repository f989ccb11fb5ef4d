"""What the commands share: messages, errors, progress and stopping."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer
from rich.console import Console

# File names are never read as markup.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    from napari_micrograph.core import InputError

    try:
        yield
    except (InputError, OSError) as error:
        errors.print(f"Error: {error}", style="red")
        raise typer.Exit(1) from None


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Let a run that is told to stop remove its unfinished files, and say so."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        errors.print(
            "Stopped. Finished images are kept, and the same command resumes.", style="red"
        )
        raise typer.Exit(130) from None
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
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
