from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import shapely
from napari.components import ViewerModel
from scipy.optimize import linear_sum_assignment
from write_samples import FOLDER, RECIPES

import napari_micrograph as mg
from napari_micrograph.widgets import sample_layers
from napari_micrograph.widgets.layers_in import read_table


@pytest.mark.parametrize("name", RECIPES)
def test_the_files_are_the_samples(name):
    assert mg.open_recipe(FOLDER / f"{name}.toml").steps
    for part, value in getattr(mg, name)()._asdict().items():
        if isinstance(value, mg.Micrograph):
            stem = name if part == "image" else f"{name}_{part}"
            saved = mg.open_image(FOLDER / f"{stem}.ome.tif")
            assert np.mean(np.asarray(saved) != value.data) < 1e-3  # rounding varies by machine
            assert saved.pixel_size == pytest.approx(value.pixel_size)


def found_and_truth(name):
    image = mg.open_image(FOLDER / f"{name}.ome.tif")
    runs = mg.run_recipe(FOLDER / f"{name}.toml", image.with_data(np.asarray(image)))
    result = runs["pearlite" if "pearlite" in runs else "labels"].result
    found = result[0] if isinstance(result, tuple) else result
    return np.asarray(found), np.asarray(mg.open_image(FOLDER / f"{name}_truth.ome.tif"))


@pytest.mark.parametrize(
    "name", ["bright_particles", "cervical_smear", "fluorescent_nuclei", "xray_pores"]
)
def test_a_samples_recipe_finds_its_objects(name):
    assert mg.object_f1(*found_and_truth(name)) > 0.9


@pytest.mark.parametrize(
    "name",
    ["noisy_shapes", "pearlite_steel", "scribbled_alloy", "texture_mosaic", "two_cell_tissue"],
)
def test_a_samples_recipe_finds_its_classes(name):
    found, truth = found_and_truth(name)
    truth = truth > 0 if name == "pearlite_steel" else truth
    shared = pd.crosstab(found.ravel(), truth.ravel()).to_numpy()
    assert shared[linear_sum_assignment(shared, maximize=True)].sum() > 0.85 * truth.size


def test_the_folder_stays_small():
    assert sum(path.stat().st_size for path in Path(FOLDER).iterdir()) < 4e6


def test_every_part_becomes_a_layer_on_the_image(monkeypatch):
    class Parts(NamedTuple):
        image: mg.Micrograph
        truth: mg.Micrograph
        polygons: pd.DataFrame
        sizes: pd.DataFrame

    image = mg.Micrograph(np.zeros((20, 30), np.uint8), pixel_size={"Y": 0.5, "X": 0.5})
    boxes = [shapely.box(1, 2, 8, 5), shapely.box(10, 10, 25, 15)]
    polygons = pd.DataFrame({"class": ["pore", "metal"], "geometry": boxes})
    sample = Parts(image, image, polygons, pd.DataFrame({"area": [1]}))
    monkeypatch.setattr(mg, "made_up", lambda: sample, raising=False)
    viewer = ViewerModel()
    for data, options, kind in sample_layers.open_made_up():
        getattr(viewer, f"add_{kind}")(data, **options)
    picture, truth, shapes = viewer.layers
    assert not truth.visible and tuple(shapes.scale) == (0.5, 0.5)
    table = read_table(shapes, picture)
    assert table["class"].tolist() == ["pore", "metal"]
    assert shapely.equals(table["geometry"].to_numpy(), boxes).all()
