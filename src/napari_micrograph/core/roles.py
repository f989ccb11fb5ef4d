"""What a method's data arguments and results stand for, written as annotations."""

from enum import Enum
from typing import Annotated, Any, TypeAlias, get_args

import numpy as np

from napari_micrograph.core.micrograph import Micrograph
from napari_micrograph.core.model import Model


class Role(Enum):
    """Decides how an input is prepared, which layers can supply it and how a result is shown."""

    IMAGE = "image"  # colour arrives as grey
    COLOUR_IMAGE = "grey or colour image"
    CHANNELS = "image with any channels"  # channels, like colour, arrive as the last axis
    MASK = "mask"  # any value but 0 and NaN is a mark
    LABELS = "labels"
    POINTS = "points"
    CLUSTERS = "clustered points or labels"
    SHAPES = "outlines"
    TABLE = "table"
    MODEL = "model"


IMAGE_ROLES = (Role.IMAGE, Role.COLOUR_IMAGE, Role.CHANNELS)
RASTER_ROLES = (*IMAGE_ROLES, Role.MASK, Role.LABELS)

# One tile of one plane, for the Local and FitThenApply strategies.
Image: TypeAlias = Annotated[np.ndarray, Role.IMAGE]
ColourImage: TypeAlias = Annotated[np.ndarray, Role.COLOUR_IMAGE]
Labels: TypeAlias = Annotated[np.ndarray, Role.LABELS]

# All of the data, possibly lazy, for the Objects strategy.
WholeImage: TypeAlias = Annotated[Micrograph, Role.IMAGE]
WholeChannels: TypeAlias = Annotated[Micrograph, Role.CHANNELS]
WholeMask: TypeAlias = Annotated[Micrograph, Role.MASK]
WholeLabels: TypeAlias = Annotated[Micrograph, Role.LABELS]

# DataFrames. They are not named here so that a filter does not wait for pandas to load.
Points: TypeAlias = Annotated[Any, Role.POINTS]
Clusters: TypeAlias = Annotated[Any, Role.CLUSTERS]
Shapes: TypeAlias = Annotated[Any, Role.SHAPES]
Table: TypeAlias = Annotated[Any, Role.TABLE]


def role_of(annotation: Any) -> Role | None:
    """The role in an annotation such as ``Image`` or ``Image | None``."""
    if isinstance(annotation, Role):
        return annotation
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return Role.MODEL
    return next(filter(None, map(role_of, get_args(annotation))), None)


def is_table(data: Any, *columns: str) -> bool:
    """Whether it is a DataFrame with these columns, without waiting for pandas to load."""
    return hasattr(data, "columns") and all(name in data.columns for name in columns)


def column_named(table: Any, *names: str) -> Any:
    """The table's column with the first of these names, in any case; None if it has none."""
    columns = {str(column).strip().lower(): column for column in table.columns}
    return next((columns[name.lower()] for name in names if name.lower() in columns), None)
