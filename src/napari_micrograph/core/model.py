"""The base of everything that is fitted once and applied again."""

from dataclasses import dataclass

__all__ = ["Model"]


@dataclass(frozen=True, eq=False)
class Model:
    """A learnt rule, classifier or other fit. `save_model` and `open_model` keep it in a file."""

    # A subclass is a public frozen dataclass whose fields are arrays or plain JSON values. Its name
    # and its fields' names are part of the saved format. As an annotation it has the MODEL role.
