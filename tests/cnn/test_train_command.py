import signal

import imageio.v3 as iio
import numpy as np
import pandas as pd
import pytest
from helpers import spotted
from typer.testing import CliRunner

import napari_micrograph as mg
from napari_micrograph.cli import app


def micrograph(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Three images, of which the first two have labels."""
    monkeypatch.chdir(tmp_path)
    for name in ("images", "labels"):
        (tmp_path / name).mkdir()
    for seed, name in enumerate(("a", "a_2", "b")):
        iio.imwrite(f"images/{name}.png", image := spotted(seed=seed))
        if name != "b":
            iio.imwrite(f"labels/{name}_mask.png", np.uint8(1 + (image > 120)))
    return tmp_path


def test_a_model_goes_on_from_polygons_and_its_recipe_measures_a_folder(folder, pore_model):
    image, polygons, _ = mg.xray_training(photons=20_000)
    mg.save_image(image, "plate.ome.tif")
    mg.save_outlines(polygons, "plate.geojson")
    mg.save_model(pore_model, "first.npz")
    command = (
        "train plate.ome.tif --labels plate.geojson --start first.npz --steps 20 --out m/pores"
    )
    assert "micrograph run m/pores.toml" in micrograph(*command.split()).output
    assert not micrograph("run", "m/pores.toml", "plate.ome.tif", "--out", "results").exit_code
    assert len(pd.read_csv("results/objects.csv")) == pytest.approx(60, abs=6)


def test_folders_are_paired_by_name(folder):
    result = micrograph("train", "images", "--labels", "labels", "--steps", 30, "--out", "m.npz")
    assert "a.png, a_2.png" in result.output and "no labels: b.png" in result.output
    assert not micrograph("run", "m.toml", "images/b.png", "--out", "results").exit_code
    share = pd.read_csv("results/fractions.csv").set_index("label")["fraction"][2]
    assert share == pytest.approx((spotted(seed=2) > 120).mean(), abs=0.02)


def test_ctrl_c_keeps_the_best_model_so_far(folder, monkeypatch):
    note = mg.TrainingWatch.note
    interrupted = lambda *both: note(*both) or signal.raise_signal(signal.SIGINT)  # noqa: E731
    monkeypatch.setattr(mg.TrainingWatch, "note", interrupted)
    micrograph("train", "images", "--labels", "labels", "--steps", 100, "--out", "m.npz")
    assert mg.open_model("m.npz").history[:, 0].tolist() == [5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--labels labels --out taken.npz", "exists already"),
        ("--labels labels --out taken.npz --overwrite --start images/a.png", "not a model"),
        ("--labels labels --out m.npz --outside nothing", "mostly background"),
        ("--labels images --out m.npz", "named after an image"),
    ],
)
def test_a_failure_leaves_the_files_as_they_were(folder, options, message):
    (folder / "taken.npz").write_text("earlier")
    before = set(folder.iterdir())
    result = micrograph("train", "images", *options.split())
    assert result.exit_code == 1 and message in result.output
    assert set(folder.iterdir()) == before and (folder / "taken.npz").read_text() == "earlier"
