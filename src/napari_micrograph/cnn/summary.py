"""A trained model in a few plain sentences."""

import numpy as np

from napari_micrograph.cnn.model import PixelClassifier

_OUTSIDE = {
    "unlabelled": "Unlabelled areas taught nothing, so each pixel gets one of these classes.",
    "mostly background": "Unlabelled areas counted as background, except look-alikes.",
    "background": "All unlabelled areas counted as background.",
}


def summary_of(model: PixelClassifier) -> str:
    classes = ", ".join(
        str(value) if name == f"class {value}" else f"{value} {name}"
        for value, name in zip(model.classes, model.class_names, strict=True)
    )
    score = (
        "The labels were too few to keep some out for validation."
        if np.isnan(model.score)
        else f"Validation IoU {model.score:.2f} at step {model.history[model.kept, 0]:.0f}."
    )
    return f"{score} Classes: {classes}. {_OUTSIDE[model.outside]}"
