import numpy as np
from cases import Case

import napari_micrograph as mg


def objects(image):
    return [mg.label_objects(np.nan_to_num(image) > level) for level in (120, 180)]


def classes(image):
    levels = np.nan_to_num(image)
    return [np.digitize(levels, edges).astype(np.uint8) for edges in ([62, 120], [60, 150])]


CASES = [Case(mg.score_labels, None, objects), Case(mg.score_labels, {"kind": "classes"}, classes)]
