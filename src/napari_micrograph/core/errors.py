"""The errors that users are meant to see."""

import logging

__all__ = ["Cancelled", "InputError"]

_log = logging.getLogger(__name__)
_log.addHandler(logging.NullHandler())  # tracebacks go only to a log that somebody has set up


class InputError(ValueError):
    """Data, a setting or a file cannot be used. The message names the cause and the cure."""


class Cancelled(Exception):
    """The running job was cancelled."""


def plain_message(error: Exception) -> str:
    """What to tell the user about any error."""
    if isinstance(error, MemoryError):
        return (
            "There is not enough memory. Try a smaller region, or open the image as a tiled TIFF."
        )
    if isinstance(error, InputError | OSError | Cancelled):
        return str(error)
    _log.error("A method failed", exc_info=error)
    return f"Something unexpected went wrong ({type(error).__name__}: {error})."
