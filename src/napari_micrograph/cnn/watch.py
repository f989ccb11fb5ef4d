"""Following a training, and stopping it early, from outside."""

from collections.abc import Callable
from contextvars import ContextVar

from napari_micrograph.cnn.model import Check

__all__ = ["TrainingWatch"]


class TrainingWatch:
    """Follows the trainings inside its ``with`` block, and can end them early.

    Parameters
    ----------
    on_check
        Called now and then with the ``step``, the ``loss`` and the validation ``score``.

    Examples
    --------
    >>> image, polygons, truth = mg.xray_training()
    >>> with mg.TrainingWatch(lambda check: watch.stop()) as watch:
    ...     model = mg.train_pixel_classifier(image, polygons, steps=20)
    >>> len(model.history)
    1
    """

    def __init__(self, on_check: Callable[[Check], object] | None = None) -> None:
        self.checks: list[Check] = []
        self.stopped = False
        self._on_check = on_check

    def stop(self) -> None:
        """Make the training return its best model so far. Safe from any thread."""
        self.stopped = True

    def note(self, check: Check) -> None:
        self.checks.append(check)
        if self._on_check:
            self._on_check(check)

    def __enter__(self) -> "TrainingWatch":
        self._token = _watch.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        _watch.reset(self._token)


_watch: ContextVar[TrainingWatch | None] = ContextVar("watch", default=None)


def current_watch() -> TrainingWatch:
    return _watch.get() or TrainingWatch()
