"""The one place where work leaves the GUI thread."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from napari.qt.threading import create_worker

from napari_micrograph.core import Cancelled, InputError, Job


class Background:
    """Runs one task at a time. A task that was cancelled or replaced never reports back."""

    def __init__(self, on_error: Callable[[str], None]) -> None:
        self.job: Job | None = None
        self._on_error = on_error

    def start(self, task: Callable[[], Any], on_result: Callable[[Any], None]) -> None:
        self.cancel()
        job = self.job = Job()

        def work() -> Callable[[], None]:
            try:
                with job:
                    return partial(on_result, task())
            except Exception as error:
                return partial(self._on_error, plain_message(error))

        def finish(report: Callable[[], None]) -> None:
            if job is self.job:
                self.job = None
                report()

        create_worker(work, _connect={"returned": finish})

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()
            self.job = None


def plain_message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory. Try a smaller region, or open the image lazily."
    if isinstance(error, InputError | OSError | Cancelled):
        return str(error)
    logging.getLogger(__name__).error("A method failed", exc_info=error)
    return f"Something unexpected went wrong ({type(error).__name__}: {error})."
