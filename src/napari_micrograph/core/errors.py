"""The errors that users are meant to see."""

__all__ = ["Cancelled", "InputError"]


class InputError(ValueError):
    """Data, a setting or a file cannot be used. The message names the cause and the cure."""


class Cancelled(Exception):
    """The running job was cancelled."""
