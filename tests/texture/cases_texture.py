import numpy as np
import pandas as pd
import shapely
from cases import Case
from helpers import spotted

import napari_micrograph as mg


def with_model(image):
    return [image, mg.fit_textures(spotted(seed=5), classes=2, patch=8)]


def with_seed(image):
    seeds = np.zeros(image.shape, np.uint8)
    seeds[2:8, 2:8] = 3
    return [image, seeds]


def with_shape(image):
    return [image, pd.DataFrame({"cluster": [1], "geometry": [shapely.box(1.5, 1.5, 7.5, 7.5)]})]


CASES = [
    Case(mg.cut_cluster_classify, {"classes": 2, "patch": 8}),
    Case(mg.cut_cluster_classify, {"form": "published", "patch": 3}),
    Case(mg.cut_cluster_classify, {"find": "phases"}, with_model),
    Case(mg.striped_areas, {"period": 4, "contrast": 3}),
    Case(mg.grow_labels, None, with_seed, bounded=True),
    Case(mg.grow_shapes, None, with_shape, bounded=True),
]
