import csv
import html
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pandas as pd
import pytest
import shapely
from helpers import spotted
from scipy import stats

import napari_micrograph as mg
from napari_micrograph.recipes import batch, report

KEPT = Path(__file__).parent / "batch-version-1"
STEPS = [
    {"name": "mask", "method": "threshold", "inputs": ["input"], "settings": {"level": 120}},
    {"name": "labels", "method": "label_objects", "inputs": ["mask"], "save": True},
    {"name": "objects", "method": "measure_objects", "inputs": ["labels", "input"], "save": True},
]
RECIPE = mg.Recipe(version=1, steps=STEPS)


@pytest.fixture
def images(tmp_path):
    (folder := tmp_path / "images").mkdir()
    for seed in range(3):
        iio.imwrite(folder / f"field{seed}.png", spotted(seed=seed))
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def contents(folder):
    """All files. Those of OME-TIFFs hold a random id, and the hidden ones their checksums."""

    def content(path):
        if path.suffix == ".tif":
            return np.asarray(mg.open_image(path)).tobytes()
        return path.is_file() and not path.name.startswith(".") and path.read_bytes()

    return {path.relative_to(folder): content(path) for path in folder.rglob("*")}


def text_of(result):
    page = re.sub(r"<[^>]*>", " ", result.report.read_text("utf-8"))
    return " ".join(html.unescape(page).split())


def cancelled_after(count, *arguments, **options):
    with mg.Job() as job, pytest.raises(mg.Cancelled):
        mg.run_batch(
            *arguments, on_progress=lambda now: now.done < count or job.cancel(), **options
        )


def test_the_report_gives_the_mean_and_interval_of_the_true_fractions(images, out):
    text = text_of(mg.run_batch(RECIPE, images, out, pixel_size=0.5))
    masks = [spotted(seed=seed) > 120 for seed in range(3)]
    shares = np.mean(masks, axis=(1, 2))
    low, high = stats.ttest_1samp(shares, 0).confidence_interval()
    assert f"Area fraction labels {shares.mean():.2%} ± {(high - low) / 2:.2%}" in text
    sizes = pd.read_csv(out / "objects.csv")["equivalent_diameter_um"]
    assert f"is {sizes.median():.4g}; the 10th and 90th percentiles are " in text
    assert f"{sizes.quantile(0.1):.4g} and {sizes.quantile(0.9):.4g}" in text
    assert "level = 120" in text and "B. Roysam" in text and 'method = "threshold"' in text
    assert not re.search(r'(src|href)="(?!data:|#|\./)', (out / "report.html").read_text("utf-8"))


def test_fractions_are_of_the_regions_valid_pixels_and_absent_classes_count_as_zero(tmp_path, out):
    first = np.tile(np.float32([10, 100, 100, 200]).repeat(10), (40, 1))
    first[:, :5], first[30:] = np.nan, 200
    for name, image in {"a": first, "b": np.minimum(first, 100)}.items():
        mg.save_image(image, tmp_path / f"{name}.tif")
    step = STEPS[0] | {"settings": {"level": [50, 150], "classes": 3}, "save": True}
    recipe = mg.Recipe(version=1, steps=[step])
    result = mg.run_batch(recipe, tmp_path, out, region=np.s_[:30])
    assert result.figures["a.tif"]["mask"]["Fraction of class 0"] == pytest.approx(5 / 35)
    assert f"Fraction of class 2 mask {10 / 35 / 2:.2%}" in text_of(result)


def test_a_cancelled_run_resumes_to_the_same_output(images, out, tmp_path):
    cancelled_after(2, RECIPE, images, out)
    assert sorted(path.name for path in out.iterdir()) == ["field0", "field1"]
    assert mg.run_batch(RECIPE, images, out).kept == 2
    mg.run_batch(RECIPE, images, tmp_path / "whole")
    assert contents(out) == contents(tmp_path / "whole")


def test_a_killed_run_resumes_and_an_image_that_keeps_killing_it_is_left_out(images, out, tmp_path):
    script = (
        "import os, sys, napari_micrograph as mg; mg.run_batch(*sys.argv[1:], "
        "on_progress=lambda now: now.text == 'field1.png: objects' and os._exit(9))"
    )
    (recipe := tmp_path / "recipe.toml").write_text(RECIPE.to_toml())
    command = [sys.executable, "-c", script, recipe, images, out]
    assert subprocess.run(command).returncode == 9
    once = shutil.copytree(out, tmp_path / "once")
    assert mg.run_batch(recipe, images, once).kept == 1
    mg.run_batch(recipe, images, tmp_path / "whole")
    assert contents(once) == contents(tmp_path / "whole")
    assert subprocess.run(command).returncode == 9
    result = mg.run_batch(recipe, images, out)
    assert result.kept == 2 and "killed" in result.failures["field1.png"]
    assert not mg.run_batch(recipe, images, out).failures


@pytest.mark.parametrize("change", ["recipe", "option", "file", "input", "result"])
def test_results_are_never_mixed(images, out, tmp_path, change):
    def save_region(width):
        table = pd.DataFrame({"geometry": [shapely.box(0, 0, width, 90)]})
        mg.save_outlines(table, tmp_path / "region.geojson", overwrite=True)

    save_region(100)
    steps = [STEPS[0] | {"region": "part"}, *STEPS[1:]]
    recipe = mg.Recipe(version=1, steps=steps, files={"part": tmp_path / "region.geojson"})
    cancelled_after(1, recipe, images, out)
    options = {"pixel_size": 2} if change == "option" else {}
    if change == "recipe":
        recipe = recipe.with_settings("mask", level=150)
    elif change == "file":
        save_region(60)
    elif change == "input":
        iio.imwrite(images / "field0.png", spotted(seed=9))
    elif change == "result":
        mg.save_image(spotted(), out / "field0/labels.ome.tif", overwrite=True)
    before = contents(out)
    with pytest.raises(mg.InputError, match="--overwrite"):
        mg.run_batch(recipe, images, out, **options)
    assert contents(out) == before
    mg.run_batch(recipe, images, out, overwrite=True, **options)
    mg.run_batch(recipe, images, tmp_path / "whole", **options)
    assert contents(out) == contents(tmp_path / "whole")


def test_added_images_and_deleted_results_are_made_up(images, out):
    mg.run_batch(RECIPE, images, out)
    iio.imwrite(images / "field3.png", spotted(seed=3))
    (out / "field0/labels.ome.tif").unlink()
    assert mg.run_batch(RECIPE, images, out).kept == 2
    assert pd.read_csv(out / "objects.csv")["image"].nunique() == 4
    assert (out / "field0/labels.ome.tif").exists()


def test_a_stack_is_kept_until_one_of_its_slices_changes(images):
    arguments = (RECIPE, images, images / "results")
    mg.run_batch(*arguments, stack=True)
    assert mg.run_batch(*arguments, stack=True).kept == 1
    iio.imwrite(images / "field1.png", spotted(seed=9))
    with pytest.raises(mg.InputError, match="has changed"):
        mg.run_batch(*arguments, stack=True)


def test_an_edited_table_or_one_of_other_images_is_not_replaced_unasked(images, out):
    mg.run_batch(RECIPE, images, out)
    with pytest.raises(mg.InputError, match="other images"):
        mg.run_batch(RECIPE, images / "field0.png", out)
    (out / "objects.csv").write_text("my notes")
    with pytest.raises(mg.InputError, match="csv exists"):
        mg.run_batch(RECIPE, images, out)
    assert (out / "objects.csv").read_text() == "my notes"


def test_overwriting_starts_afresh_resumes_and_removes_only_our_outdated_files(images, out):
    mg.run_batch(RECIPE, images, out)
    cancelled_after(1, RECIPE, images, out, overwrite=True)
    assert mg.run_batch(RECIPE, images, out, overwrite=True).kept
    assert not mg.run_batch(RECIPE, images, out, overwrite=True).kept
    (out / "field1/notes.txt").write_text("mine")
    (images / "field1.png").write_text("damaged")
    mg.run_batch(
        mg.Recipe(version=1, steps=[STEPS[0] | {"save": True}]), images, out, overwrite=True
    )
    assert [path.name for path in (out / "field1").iterdir()] == ["notes.txt"]
    assert not list(out.rglob("objects.csv")) + list(out.rglob("labels*"))


def test_what_cannot_work_is_refused_at_once(images, out):
    with pytest.raises(mg.InputError, match="is a file"):
        mg.run_batch(RECIPE, images, images / "field0.png")
    with pytest.raises(mg.InputError, match="positive"):
        mg.run_batch(RECIPE, images, out, pixel_size=0)
    with pytest.raises(mg.InputError, match="saves nothing"):
        mg.run_batch(mg.Recipe(version=1, steps=STEPS[:1]), images, out)
    with pytest.raises(mg.InputError, match="could replace an input"):
        mg.run_batch(RECIPE, images, images.parent, stack=True, overwrite=True)


def test_two_runs_do_not_share_a_folder(images, out):
    def second_run(now):
        with pytest.raises(mg.InputError, match="Another run"):
            mg.run_batch(RECIPE, images, out)

    assert len(mg.run_batch(RECIPE, images, out, on_progress=second_run).figures) == 3


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (MemoryError(), "memory"),
        (KeyError("<i>"), "KeyError: '<i>'"),
        (PermissionError("no"), "no"),
    ],
)
def test_any_failure_is_reported_and_tried_again_next_time(
    images, out, monkeypatch, error, message
):
    def opened(path):
        if path.name == "field1.png":
            raise error
        return mg.open_image(path)

    with monkeypatch.context() as patch:
        patch.setattr(batch, "open_any", opened)
        result = mg.run_batch(RECIPE, images, out)
    assert message in result.failures["field1.png"] and message in text_of(result)
    assert list(result.figures) == ["field0.png", "field2.png"]
    assert len(mg.run_batch(RECIPE, images, out).figures) == 3


def test_awkward_names_stay_text_and_inside_the_folder(images, out):
    names = ["=1+1 &lt;µ#%.png", "report.html.png", "a,b.png", "A,B.tif"]
    names += ['<b>"\n.png', "...png"] * (sys.platform != "win32")
    for name in names:
        iio.imwrite(images / name, spotted(), extension=name[-4:])
    paths = [images / name for name in names]
    result = mg.run_batch(RECIPE, [*paths, paths[0]], out)
    with (out / "objects.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(dict.fromkeys(row["image"] for row in csv.DictReader(file)))
    assert written == ["'" + names[0], *names[1:]]
    assert len(list(out.glob("*/labels.ome.tif"))) == len(names)
    assert names[0] in text_of(result) and "<b>" not in result.report.read_text("utf-8")


def test_tables_with_different_columns_are_combined_and_units_kept_apart(images, out):
    calibrated = mg.Micrograph(spotted()).with_pixel_size(0.5)
    mg.save_image(calibrated, images / "scaled.tif")
    text = text_of(mg.run_batch(RECIPE, images, out))
    table = pd.read_csv(out / "objects.csv").groupby("image")[["area_px", "area_um2"]].sum()
    assert table.loc["scaled.tif"].tolist() == [(area := (spotted() > 120).sum()), area / 4]
    assert table.loc["field0.png"].tolist() == [area, 0]
    assert "from 3 images" in text and "from 1 image," in text


def test_every_kind_of_result_is_saved_and_shown(images, out):
    steps = [
        ("smooth", "gaussian", ["input"], True),
        ("mask", "threshold", ["smooth"], True),
        ("model", "fit_pixel_mixture", ["input"], True),
        ("labels", "label_objects", ["mask"], False),
        ("objects", "measure_objects", ["labels"], True),
        ("points", "dbscan", ["objects"], True),
        ("outlines", "hulls", ["labels"], True),
        ("fractions", "phase_fractions", ["mask", "input"], True),
        ("scores", "score_labels", ["mask", "labels"], True),
        ("wrong", "score_labels", ["mask", "labels"], "differences"),
    ]
    keys = ("name", "method", "inputs", "save")
    recipe = mg.Recipe(version=1, steps=[dict(zip(keys, step, strict=True)) for step in steps])
    result = mg.run_batch(recipe, images / "field0.png", out)
    assert not result.failures and list(result.tables) == ["objects", "fractions", "scores"]
    assert isinstance(mg.open_model(out / "field0/model.npz"), mg.Model)
    assert len(mg.open_points(out / "field0/points.csv")) == len(pd.read_csv(out / "objects.csv"))
    assert result.report.read_text("utf-8").count("data:image/jpeg") == 4
    assert "Object F1 scores 1" in text_of(result)


def test_the_scale_bar_has_the_length_that_it_names(tmp_path, out):
    mg.save_image(mg.Micrograph(spotted((50, 100))).with_pixel_size(0.3), tmp_path / "a.tif")
    mg.run_batch(RECIPE, tmp_path / "a.tif", out)
    strip = iio.imread(out / "a/labels-overlay.png")[500:]
    white = (strip[len(strip) // 2] == 255).all(axis=1)
    assert white[white.argmax() :].argmin() == round(5 / 0.3 * 10)  # 5 µm, enlarged 10 times


def test_a_long_report_limits_its_pictures_but_lists_every_image(images, out, monkeypatch):
    monkeypatch.setattr(report, "_MOST_PICTURES", 2)
    result = mg.run_batch(RECIPE, images, out)
    assert result.report.read_text("utf-8").count("data:image/jpeg") == 2
    assert "field2.png" in text_of(result)


def test_a_version_1_folder_resumes_and_a_newer_one_is_refused(out, monkeypatch):
    shutil.copytree(KEPT / "out", out)
    monkeypatch.setattr(batch, "__version__", "0.1.0")
    assert mg.run_batch(RECIPE, KEPT / "spots.png", out).kept == 1
    (out / ".micrograph-batch.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(mg.InputError, match="newer"):
        mg.run_batch(RECIPE, KEPT / "spots.png", out, overwrite=True)


def test_the_fractions_of_many_objects_are_counted_but_not_listed(tmp_path):
    mg.save_image(np.arange(1, 10_001, dtype=np.int32).reshape(100, 100), tmp_path / "ids.tif")
    step = {"name": "shares", "method": "phase_fractions", "inputs": ["input"], "save": True}
    batch = mg.run_batch(mg.Recipe(version=1, steps=[step]), tmp_path / "ids.tif", tmp_path / "out")
    assert batch.figures == {"ids.tif": {"shares": {"Labels": 10_000}}}
