"""What every method is made of: data, roles, the declaration, errors and progress."""

from napari_micrograph.core.errors import Cancelled, InputError
from napari_micrograph.core.job import Job, current_job
from napari_micrograph.core.method import Fit, Method, Run, method
from napari_micrograph.core.micrograph import Micrograph
from napari_micrograph.core.model import Model
from napari_micrograph.core.roles import (
    Clusters,
    ColourImage,
    Image,
    Labels,
    Points,
    Role,
    Shapes,
    Table,
    WholeChannels,
    WholeImage,
    WholeLabels,
    WholeMask,
)
from napari_micrograph.core.settings import PIXELS, Settings

__all__ = [
    "PIXELS",
    "Cancelled",
    "Clusters",
    "ColourImage",
    "Fit",
    "Image",
    "InputError",
    "Job",
    "Labels",
    "Method",
    "Micrograph",
    "Model",
    "Points",
    "Role",
    "Run",
    "Settings",
    "Shapes",
    "Table",
    "WholeChannels",
    "WholeImage",
    "WholeLabels",
    "WholeMask",
    "current_job",
    "method",
]
