from functools import cache

import numpy as np
from cases import Case
from helpers import spotted

import napari_micrograph as mg


def with_strokes(image):
    """An image without any valid pixel has nothing to teach; test_training.py sees it refused."""
    image = image if np.isfinite(image).any() else np.zeros_like(image)
    strokes = np.zeros(image.shape, np.uint8)
    strokes[::8] = 1 + (image[::8] > 120)
    strokes[-1, -2:] = 1, 2
    return [image, strokes]


@cache
def model():
    return mg.train_pixel_classifier(*with_strokes(spotted()), steps=20)


CASES = [
    Case(mg.train_pixel_classifier, {"steps": 2}, with_strokes, replaces_default=True),
    Case(mg.classify_pixels, None, lambda image: [image, model()]),
    Case(mg.classify_pixels, {"zoom": 0.7, "stride": 3}, lambda image: [image, model()]),
]
