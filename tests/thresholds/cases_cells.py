from functools import cache

import numpy as np
from cases import Case
from helpers import spotted

import napari_micrograph as mg


def with_strokes(image):
    strokes = np.zeros(image.shape, np.uint8)
    strokes[::8] = 1 + (image[::8] > 120)
    strokes[0, :2] = 1, 2
    return [image, strokes]


@cache
def model():
    return mg.fit_pixel_mixture(spotted()).model


CASES = [
    Case(mg.threshold, {"method": "mixture", "classes": 3}),
    Case(mg.adaptive_threshold, {"method": "otsu", "window": 21}),
    Case(mg.adaptive_threshold, {"method": "li", "mode": "tiled", "window": 21}),
    Case(mg.train_pixel_model, None, with_strokes),
    Case(mg.apply_pixel_model, None, lambda image: [image, model()]),
]
