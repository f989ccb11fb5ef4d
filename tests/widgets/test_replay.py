"""What was clicked comes out the same from the command line, a script and the start panel."""

import runpy

import numpy as np
import pandas as pd
import pytest
import tifffile
from helpers import spotted
from typer.testing import CliRunner

import napari_micrograph as mg
from napari_micrograph.cli import app
from napari_micrograph.widgets.export import ExportPanel, export_layer
from napari_micrograph.widgets.goals import GOALS
from napari_micrograph.widgets.pixel_size import PixelSizePanel
from napari_micrograph.widgets.start import StartPanel


@pytest.fixture
def click(open_panel, press_run):
    return lambda name, **settings: press_run(open_panel(name, **settings))


@pytest.fixture
def start(viewer, qtbot):
    panel = StartPanel(viewer)
    qtbot.addWidget(panel.native)
    return panel


@pytest.fixture
def run_all(start, qtbot):
    def run_all():
        start.button.native.click()
        qtbot.waitUntil(lambda: not start.steps.is_running, timeout=120_000)
        return start.steps.panels

    return run_all


def command_line(exported, out, source=None):
    arguments = ["run", str(exported.path), str(source or exported.input), "--out", str(out)]
    return CliRunner().invoke(app, arguments)


def labels_in(folder):
    (path,) = folder.rglob("labels.ome.tif")
    return np.asarray(mg.open_image(path))


def assert_replays(layer, folder):
    recipe = export_layer(layer, folder / "mine.toml")
    result = command_line(recipe, folder / "out")
    assert result.exit_code == 0, result.output
    np.testing.assert_array_equal(labels_in(folder / "out"), layer.data)
    runpy.run_path(str(export_layer(layer, folder / "mine.py").path))
    np.testing.assert_array_equal(labels_in(folder / "mine-results"), layer.data)
    assert layer.data.any()
    return recipe


def open_spots(viewer, folder, name="spots.tif"):
    tifffile.imwrite(folder / name, spotted())
    return viewer.open(folder / name, plugin="napari-micrograph")[0]


def test_the_main_chain_with_a_region_and_a_late_pixel_size(
    viewer, open_panel, press_run, click, tmp_path, qtbot
):
    image = open_spots(viewer, tmp_path, "=1+1 µ'{x}.tif")
    region = viewer.add_shapes([[[5.2, 3], [90, 20.7], [70, 125], [10, 100]]], shape_type="polygon")
    marks = open_panel("mark_spots", objects="bright")
    marks.region.value = region
    press_run(marks)
    for name in ("cluster_marks", "hulls", "fill_outlines"):
        click(name)
    calibration = PixelSizePanel(viewer)
    qtbot.addWidget(calibration.native)
    calibration.length.value = 0.25
    calibration.button.native.click()
    table = click("measure_objects").results.outputs["table"]

    recipe = assert_replays(viewer.layers[-1], tmp_path)
    assert str(recipe.input) == image.source.path and not recipe.is_for_one_image
    steps = mg.open_recipe(recipe.path).steps
    assert [step.name for step in steps] == ["marks", "clusters", "outlines", "labels", "objects"]
    for folder in ("out", "mine-results"):
        saved = pd.read_csv(tmp_path / folder / "objects.csv")
        np.testing.assert_allclose(saved["area_um2"], table["area_um2"])
    assert len((tmp_path / "mine.py").read_text("utf-8").splitlines()) < 25


def test_a_result_keeps_the_settings_that_made_it(viewer, click, press_run, tmp_path):
    open_spots(viewer, tmp_path)
    blur = click("gaussian", sigma=4)
    mask = click("threshold").shown["classes"]
    blur.controls["sigma"].value = 1
    press_run(blur)
    assert_replays(mask, tmp_path)
    assert mask.metadata["micrograph"]["inputs"] == {"image": "spots blurred"}


def test_a_painted_result_is_saved_and_ties_the_recipe_to_its_image(viewer, click, tmp_path):
    open_spots(viewer, tmp_path)
    mask = click("threshold").shown["classes"]
    mask.paint((5, 5), 1)
    with pytest.raises(mg.InputError, match="edited since"):
        export_layer(mask, tmp_path / "mine.toml")
    labels = click("label_objects").shown["labels"]
    click("measure_objects")
    mask.paint((60, 60), 1)  # too late to count
    recipe = assert_replays(labels, tmp_path)
    tifffile.imwrite(tmp_path / "other.tif", spotted()[::-1])
    result = command_line(recipe, tmp_path / "other", tmp_path / "other.tif")
    assert result.exit_code == 1 and "belong to another image" in result.output


def test_edited_outlines_on_a_moved_image(viewer, click, tmp_path):
    viewer.add_image(spotted(), scale=(0.3, 0.7), translate=(11, -3), rotate=20)
    for name in ("threshold", "label_objects", "hulls"):
        click(name)
    outlines = viewer.layers[-1]
    outlines.selected_data = {0}
    outlines.remove_selected()
    outlines.add_rectangles([[[2, 2], [9, 30]]])
    assert_replays(click("fill_outlines").shown["filled"], tmp_path)


def test_time_stays_time_and_changed_pixels_are_not_taken_from_the_file(viewer, click, tmp_path):
    tifffile.imwrite(tmp_path / "movie.tif", np.stack([spotted()] * 2))
    (movie,) = viewer.open(tmp_path / "movie.tif", plugin="napari-micrograph")
    movie.axis_labels = ("time", "y", "x")
    click("threshold")
    labels = click("label_objects").shown["labels"]
    assert assert_replays(labels, tmp_path).input.name == "movie.tif"
    movie.data[0, :9] = 255
    viewer.layers.selection.active = movie
    mask = click("threshold").shown["classes"]
    (tmp_path / "again").mkdir()
    assert assert_replays(mask, tmp_path / "again").input.name == "input.ome.tif"


def test_a_model_passes_between_panels_and_into_the_recipe(viewer, click, tmp_path):
    image = open_spots(viewer, tmp_path)
    click("fit_pixel_mixture", classes=2)
    viewer.layers.selection.active = image
    applied = click("apply_pixel_model").shown
    assert not assert_replays(applied["classes"], tmp_path).is_for_one_image
    recipe = export_layer(applied["probabilities"], tmp_path / "part.toml")
    (step,) = mg.open_recipe(recipe.path).steps
    saved = step.saved_output(mg.run_recipe(recipe.path, spotted())[step.name].result)
    np.testing.assert_array_equal(saved.value, applied["probabilities"].data)


def test_a_layer_that_shows_a_later_part_of_a_result(viewer, click, tmp_path):
    viewer.add_image(mg.pearlite_steel().image.data[:256, :256])
    colonies = click("measure_lamellae").shown["colonies"]
    viewer.layers.selection.active = colonies
    assert_replays(click("label_objects").shown["labels"], tmp_path)


def test_a_samples_pixel_size_does_not_reach_other_images(viewer, click, tmp_path):
    viewer.open_sample("napari-micrograph", "xray_pores")
    recipe = export_layer(click("sobel").shown["gradient"], tmp_path / "mine.toml")
    result = mg.run_recipe(recipe.path, mg.Micrograph(spotted()))["gradient"].result
    assert not result.pixel_size and mg.open_image(recipe.input).pixel_size["X"] == 50


def test_exporting_again_leaves_earlier_files_alone(viewer, click, tmp_path):
    viewer.add_image(spotted())
    layer = click("sobel").shown["gradient"]
    first = export_layer(layer, tmp_path / "mine.toml")
    with pytest.raises(mg.InputError, match="exists already"):
        export_layer(layer, tmp_path / "mine.toml")
    second = export_layer(layer, tmp_path / "mine.toml", overwrite=True)
    assert first.input.exists() and second.input.parent.name == "mine-files-2"


def test_the_export_panel_lists_the_steps(viewer, click, qtbot):
    panel = ExportPanel(viewer)
    qtbot.addWidget(panel.native)
    assert panel.steps.value == "Run a method first."
    viewer.add_image(spotted())
    click("threshold"), click("label_objects")
    assert panel.steps.value == "1. Threshold\n2. Label objects"


def test_a_recipe_loads_back_with_its_scribbles(viewer, click, start, run_all, tmp_path):
    viewer.add_image(spotted(), scale=(2, 2), units="um")
    strokes = np.zeros(spotted().shape, np.uint8)
    strokes[40], strokes[70] = 1 + (spotted()[40] > 120), 1 + (spotted()[70] > 120)
    viewer.add_labels(strokes, scale=(2, 2), units="um")
    labels = click("particle_competition", seed=5).shown["labels"]
    recipe = assert_replays(labels, tmp_path)
    viewer.layers.clear()
    image = viewer.add_image(spotted(), translate=(50, 0))
    start.open_recipe(recipe.path)
    panel = run_all()["labels"]
    assert panel.controls["seed"].value == 5 and list(image.scale) == [2, 2]
    np.testing.assert_array_equal(panel.shown["labels"].data, labels.data)
    viewer.add_image(spotted()[::-1])
    run_all()
    assert "belong to another image" in panel.status.value


@pytest.mark.parametrize(
    "goal", [g for g in GOALS.values() if not g.applies], ids=lambda g: g.recipe
)
def test_each_goal_runs_its_recipe_on_its_sample(goal, start, run_all):
    start.goal.value = goal
    start.sample_button.native.click()
    panels = run_all()
    expected = mg.run_recipe(goal.recipe, getattr(mg, goal.sample)()[0])
    last = start.steps.recipe.steps[-1]
    table = last.saved_output(expected[last.name].result).value
    pd.testing.assert_frame_equal(panels[last.name].results.outputs["table"], table)
    assert len(table) and not start.steps.is_changed


def test_a_changed_step_updates_the_later_ones(viewer, start, run_all, qtbot):
    viewer.add_image(spotted())
    panels = run_all()
    count, layers = len(panels["objects"].results.outputs["table"]), list(viewer.layers)
    panels["clusters"].controls["eps"].value = 12
    panels["clusters"].run()
    qtbot.waitUntil(lambda: not start.steps.is_running, timeout=60_000)
    assert len(panels["objects"].results.outputs["table"]) < count
    assert list(viewer.layers) == layers and start.steps.is_changed


def test_the_start_panel_says_what_is_missing(viewer, start, run_all):
    panels = run_all()
    assert panels["marks"].status.value == "Open an image, or try a sample."
    start.save_button.native.click()
    assert start.status.value == "Run the steps first."
    viewer.add_image(spotted())
    run_all()
    viewer.layers.remove(panels["clusters"].shown["clusters"])
    panels["outlines"].run()
    assert "needs a layer with “clusters”" in panels["outlines"].status.value


def test_the_users_picture_takes_the_samples_place(viewer, start, run_all):
    start.sample_button.native.click()
    run_all()
    picture = viewer.add_image(spotted())
    assert [layer for layer in viewer.layers if layer.visible] == [picture] == [start.image.value]
    assert viewer.scene.camera.center[1:] == (48, 65)
