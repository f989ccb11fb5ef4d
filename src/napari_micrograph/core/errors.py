"""The errors that users are meant to see."""

import logging

__all__ = ["Cancelled", "InputError"]


class InputError(ValueError):
    """Data, a setting or a file cannot be used. The message names the cause and the cure."""


class Cancelled(Exception):
    """The running job was cancelled."""


def plain_message(error: Exception, level: int = logging.ERROR) -> str:
    """What to tell the user about any error. An unexpected one is logged at `level`."""
    if isinstance(error, MemoryError):
        return (
            "There is not enough memory. Try a smaller region, or open the image as a tiled TIFF."
        )
    if isinstance(error, InputError | OSError | Cancelled):
        return str(error)
    logging.getLogger(__name__).log(level, "A method failed", exc_info=error)
    return f"Something unexpected went wrong ({type(error).__name__}: {error})."
