"""An image beside the masks that several methods make of it."""

from collections.abc import Mapping
from math import ceil

import numpy as np
from matplotlib.figure import Figure

_COLUMNS = 4


def draw_comparison(image: np.ndarray, masks: Mapping[str, np.ndarray], figure: Figure) -> None:
    """Each mask's axes get its name as their label."""
    rows = ceil((len(masks) + 1) / _COLUMNS)
    for number, (name, picture) in enumerate({"image": image, **masks}.items(), 1):
        axes = figure.add_subplot(rows, _COLUMNS, number, label=name, title=name.capitalize())
        low, high = (0, 1) if name in masks else (None, None)
        axes.imshow(picture, cmap="gray", vmin=low, vmax=high)
        axes.set(xticks=[], yticks=[])
