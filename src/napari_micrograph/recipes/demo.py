"""The main job on the bundled sample."""

from typing import NamedTuple

import numpy as np

import napari_micrograph as mg
from napari_micrograph.core import Micrograph


class Demo(NamedTuple):
    image: Micrograph
    summary: dict[str, str]


def run_demo() -> Demo:
    image, truth = mg.xray_pores()
    runs = mg.run_recipe("pores", image)
    labels, objects = runs["labels"].result, runs["objects"].result
    porosity, true_porosity = (np.mean(np.asarray(part) > 0) for part in (labels, truth))
    summary = {
        "Sample": "simulated X-ray of an aluminium plate, 50 µm per pixel",
        "Pores found": f"{len(objects)} (true: {truth.data.max()})",
        "Object F1": f"{mg.object_f1(labels, truth):.3f}",
        "Porosity": f"{porosity:.2%} of the area (true: {true_porosity:.2%})",
        "Median diameter": f"{objects['equivalent_diameter_um'].median():.0f} µm",
    }
    return Demo(image, summary)
