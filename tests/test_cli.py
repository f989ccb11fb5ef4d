import errno
import html
import json
import re
import shutil
import signal

import imageio.v3 as iio
import numpy as np
import pandas as pd
import pytest
import shapely
import tifffile
from helpers import disc, spotted
from typer.testing import CliRunner

import napari_micrograph as mg
from napari_micrograph.cli import app


def micrograph(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def picture(tmp_path):
    iio.imwrite(tmp_path / "spots.png", spotted())
    return tmp_path / "spots.png"


def test_run_writes_what_the_functions_give(picture, tmp_path):
    out = tmp_path / "out"
    assert micrograph("run", "particles", picture, "--out", out, "--pixel-size", 0.5).exit_code == 0
    runs = mg.run_recipe("particles", mg.Micrograph(spotted(), pixel_size={"Y": 0.5, "X": 0.5}))
    table = pd.read_csv(out / "objects.csv")
    pd.testing.assert_frame_equal(
        table.drop(columns="image"), runs["objects"].result, check_dtype=False
    )
    np.testing.assert_array_equal(
        mg.open_image(out / "spots/labels.ome.tif"), runs["labels"].result
    )
    features = json.loads((out / "spots/outlines.geojson").read_text())["features"]
    areas = [shapely.geometry.shape(feature["geometry"]).area for feature in features]
    np.testing.assert_allclose(areas, runs["outlines"].result["area"], atol=1e-3)
    overlay = iio.imread(out / "spots/labels-overlay.png")
    assert np.ptp(overlay, axis=2).max() > 100
    assert (out / "report.html").read_text("utf-8").count("data:image/") == 2


@pytest.mark.parametrize(
    ("recipe", "sign"), [("particles", 1), ("pores", -1), ("edges", 1), ("edges", -1)]
)
def test_each_recipe_finds_separate_discs(recipe, sign):
    truth = np.tile(disc(12, side=50), (4, 5))
    image = 128 + sign * 60 * truth + np.random.default_rng(0).normal(0, 5, truth.shape)
    assert mg.object_f1(mg.run_recipe(recipe, image)["labels"].result, mg.label_objects(truth)) == 1


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_pores_are_found_in_fresh_samples(seed):
    image, truth = mg.xray_pores(seed=seed)
    labels = mg.run_recipe("pores", image)["labels"].result
    assert mg.object_f1(labels, truth) >= 0.9
    assert np.count_nonzero(labels) == pytest.approx(np.count_nonzero(truth), rel=0.1)


def test_the_demo_prints_its_score():
    output = micrograph("demo", "--no-viewer").output
    assert float(re.search(r"Object F1: +([\d.]+)", output)[1]) >= 0.9


def test_a_blank_image_gives_an_empty_table(tmp_path):
    iio.imwrite(tmp_path / "blank.png", np.zeros((40, 40), np.uint8))
    assert (
        micrograph("run", "pores", tmp_path / "blank.png", "--out", tmp_path / "out").exit_code == 0
    )
    assert pd.read_csv(tmp_path / "out/objects.csv").empty


def test_results_are_not_overwritten_unasked(picture, tmp_path):
    command = ("run", "particles", picture, "--out", tmp_path / "out")
    micrograph(*command)
    before = (tmp_path / "out/objects.csv").read_bytes()
    changed = (*command, "--set", "marks.objects=dark", "--set", "clusters.eps=2")
    assert "--overwrite" in micrograph(*changed).output
    assert (tmp_path / "out/objects.csv").read_bytes() == before
    assert micrograph(*changed, "--overwrite").exit_code == 0
    assert (tmp_path / "out/objects.csv").read_bytes() != before


def test_overwriting_spares_the_users_own_files(picture, tmp_path):
    (tmp_path / "out/spots").mkdir(parents=True)
    (tmp_path / "out/spots/notes.txt").write_text("mine")
    micrograph("run", "particles", picture, "--out", tmp_path / "out", "--overwrite")
    assert (tmp_path / "out/spots/notes.txt").read_text() == "mine"
    assert (tmp_path / "out/spots/labels.ome.tif").exists()


def test_a_bad_file_is_reported_and_the_others_go_on_without_colliding(picture, tmp_path):
    (tmp_path / "bad.png").write_bytes(picture.read_bytes()[:200])
    (tmp_path / "more").mkdir()
    namesake = shutil.copy(picture, tmp_path / "more")
    out = tmp_path / "out"
    result = micrograph("run", "particles", tmp_path / "bad.png", picture, namesake, "--out", out)
    assert result.exit_code == 1 and "Cannot read" in result.output
    written = sorted(path.name for path in out.glob("[!.]*"))
    assert written == ["objects.csv", "report.html", "spots", "spots-2"]
    names = pd.read_csv(out / "objects.csv")["image"].unique().tolist()
    assert names == [f"{tmp_path.name}/spots.png", "more/spots.png"]


def test_a_file_name_stays_text(picture, tmp_path):
    name = "=1+1 &amp; [red]µ.png"
    result = micrograph(
        "run", "particles", picture.rename(tmp_path / name), "--out", tmp_path / "out"
    )
    assert name in result.output
    assert pd.read_csv(tmp_path / "out/objects.csv")["image"][0] == "'" + name
    assert html.escape(name) in (tmp_path / "out/report.html").read_text("utf-8")


def test_a_recipe_can_start_from_points(tmp_path):
    (tmp_path / "points.csv").write_text("X;Y\n0;0\n0;1,5\n2;0\n50;50\n")
    (tmp_path / "recipe.toml").write_text(
        'version = 1\n[[steps]]\nname = "groups"\nmethod = "dbscan"\ninputs = ["input"]\n'
        "settings = { eps = 3, min_points = 3 }\nsave = true\n"
    )
    micrograph("run", tmp_path / "recipe.toml", tmp_path / "points.csv", "--out", tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/points/groups.csv")["cluster"].tolist() == [0, 0, 0, -1]


def test_help_comes_from_the_declarations():
    assert "sigma" in micrograph("methods", "gaussian").output
    assert all(method.name in micrograph("methods").output for method in mg.all_methods())
    assert "particles" in micrograph("recipes").output


def test_a_folder_is_a_batch_unless_it_is_called_a_stack(picture, tmp_path):
    (tmp_path / "more.png").write_bytes(picture.read_bytes())
    micrograph("run", "particles", tmp_path, "--out", tmp_path / "batch", "--region", ":50,20:")
    table = pd.read_csv(tmp_path / "batch/objects.csv")
    assert table["image"].nunique() == 2
    assert table["centroid_y_px"].max() < 50 and table["centroid_x_px"].min() >= 20
    micrograph("run", "particles", tmp_path, "--stack", "--out", tmp_path / "stack")
    assert "centroid_z_px" in pd.read_csv(tmp_path / "stack/objects.csv")


@pytest.mark.parametrize("fault", ["No space left", "Stopped"])
def test_a_full_disk_or_a_kill_leaves_a_message_and_no_files(picture, tmp_path, monkeypatch, fault):
    def fail(*arguments, **options):
        if fault == "Stopped":
            signal.raise_signal(signal.SIGTERM)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tifffile.TiffWriter, "write", fail)
    result = micrograph("run", "particles", picture, "--out", tmp_path / "out")
    assert result.exit_code and fault in result.output
    assert not list((tmp_path / "out").iterdir())
