"""The one place where work leaves the GUI thread."""

from collections.abc import Callable
from functools import partial
from typing import Any

from napari.qt.threading import create_worker

from napari_micrograph.core import Job
from napari_micrograph.core.errors import plain_message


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
