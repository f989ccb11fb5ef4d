"""Progress and cancellation, passed from a caller to the chunk drivers without an argument."""

from collections.abc import Callable
from contextvars import ContextVar

from napari_micrograph.core.errors import Cancelled

__all__ = ["Job"]


class Job:
    """Watches the methods that are called inside its ``with`` block.

    Parameters
    ----------
    on_progress
        Called with the finished share, 0 to 1, of the current pass over the data. A method may
        make several passes.

    Examples
    --------
    >>> with mg.Job(on_progress=print):
    ...     edges = mg.sobel(np.zeros((8, 8)))
    1.0
    """

    def __init__(self, on_progress: Callable[[float], object] | None = None) -> None:
        self.progress = 0.0
        self.cancelled = False
        self._on_progress = on_progress

    def cancel(self) -> None:
        """Make the running method raise `Cancelled` at its next chunk. Safe from any thread."""
        self.cancelled = True

    def check(self) -> None:
        """Raise `Cancelled` if the job has been cancelled."""
        if self.cancelled:
            raise Cancelled

    def report(self, progress: float) -> None:
        """Note the progress, and stop here if the job has been cancelled."""
        self.progress = progress
        if self._on_progress:
            self._on_progress(progress)
        self.check()

    def __enter__(self) -> "Job":
        self._token = _job.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        _job.reset(self._token)


class PartOf(Job):
    """For a thread that works on one tile: it stops with `whole`, and reports no progress."""

    def __init__(self, whole: Job) -> None:
        super().__init__()
        self._whole = whole

    def check(self) -> None:
        self._whole.check()


_job: ContextVar[Job | None] = ContextVar("job", default=None)


def current_job() -> Job:
    """The job of the enclosing ``with`` block, or one that nobody watches."""
    return _job.get() or Job()
