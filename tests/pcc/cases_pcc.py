from functools import cache

import numpy as np
from cases import Case
from helpers import spotted

import napari_micrograph as mg


def with_strokes(image):
    """Strokes on every eighth row, which is the first and only one of the smallest images."""
    scribbles = np.zeros(image.shape, np.uint8)
    scribbles[::8] = np.select([image < 75, image > 170], [3, 7])[::8]
    if len(np.unique(scribbles)) < 3 or image.size < 100:
        scribbles[:] = 0
        scribbles[0, :2], scribbles[-1, -2:] = 3, 7
    return [image, scribbles]


def with_trimap(image):
    """Most of the image is left out, which keeps the graph small."""
    trimap = np.zeros(image.shape, np.uint8)
    trimap[-12:, -30:] = 128
    trimap[-1, -4:] = 64, 64, 255, 255
    return [image, trimap]


@cache
def model():
    return mg.particle_competition(*with_strokes(spotted())).model


CASES = [
    Case(mg.particle_competition, None, with_strokes),
    Case(mg.particle_competition, {"position": 1.0}, with_strokes),
    Case(
        mg.particle_competition,
        {"form": "published", "trimap": True, "neighbours": 8},
        with_trimap,
        bounded=True,
    ),
    Case(mg.apply_competition, None, lambda image: [image, model()]),
]
