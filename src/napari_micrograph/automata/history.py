"""What keeping every step of an evolution needs: an axis, and room in memory."""

from math import prod
from typing import Any

from napari_micrograph.core import InputError, Micrograph

_BUDGET_BYTES = 2**30


def check_fits_in_memory(image: Micrograph, cell_bytes: int, kept_steps: int) -> None:
    """Refuse a run that holds all cells twice, and `kept_steps` further times as its history."""
    needed = prod(image.sizes.values()) * cell_bytes * (2 + kept_steps)
    if needed <= _BUDGET_BYTES:
        return
    what, cure = "Running until stable", "give a fixed number of steps"
    if kept_steps:
        what, cure = f"A history of {kept_steps:,} steps", "take fewer steps or keep no history"
    raise InputError(
        f"{what} needs {needed / 2**30:,.1f} GiB, and the limit is {_BUDGET_BYTES / 2**30:g} GiB. "
        f"Crop the image, or {cure}."
    )


def as_history(image: Micrograph, frames: Any) -> Micrograph:
    """`frames`, whose first axis counts steps, on the grid of `image`."""
    # Not T, because the image may be one frame of a time series.
    step_axis = next(axis for axis in "NMLK" if axis not in image.axes)
    return image.with_data(frames, step_axis + image.axes)
