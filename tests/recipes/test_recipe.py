from pathlib import Path

import numpy as np
import pytest
from helpers import spotted

import napari_micrograph as mg
from napari_micrograph.recipes.input_notes import checksum_of
from napari_micrograph.recipes.recipe import builtin_recipes

VERSION_1 = Path(__file__).parent / "version-1.toml"


def test_a_version_1_recipe_runs():
    objects = mg.run_recipe(VERSION_1, spotted())["objects"].result
    assert len(objects) == pytest.approx(mg.label_objects(spotted() > 125).max(), abs=3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 99", "newer napari-micrograph"),
        ("version = 1", "", "'version' is missing"),
        ("eps = 1.5", "eps = 1,5", "line 15"),
        ("eps = 1.5", "eps = -1", "Step 'clusters'.*eps=-1"),
        ("eps = 1.5", "epsilon = 1.5", "'epsilon' is not a known setting"),
        ('"hulls"', '"open_image"', "no method named 'open_image'"),
        ('["marks"]', '["mark"]', "the input 'mark' is none of"),
        ('["marks"]', "[]", r"takes \(mask\)"),
        ('name = "labels"', 'name = "../labels"', "steps.4.name"),
        ('name = "labels"', 'name = "marks"', "taken already"),
        ('["marks"]', '["marks.role"]', "'marks' has no part 'role'"),
        ('["outlines", "input"]', '["input", "outlines"]', "'outlines' gives outlines"),
        ("save = true", 'save = "true"', "without quotes"),
        ("save = true", 'region = "marks"', "the region 'marks' must be a name from"),
        ("version = 1", 'version = 1\nfiles = {model = "gone.npz"}', "files.model names .*gone"),
        ("version = 1", "version = 1\ninput = {pixel_size = 0}", "input.pixel_size.Y=0"),
        ("version = 1", "version = 1\ninput = {pixel_size = {X = 1}}", "the keys Y, X"),
        ("version = 1", 'version = 1\ninput = {axes = "TYX."}', "input.axes"),
    ],
)
def test_a_mistake_is_named_before_any_image_is_read(tmp_path, old, new, message):
    (tmp_path / "recipe.toml").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        mg.open_recipe(tmp_path / "recipe.toml")


@pytest.mark.parametrize("name", builtin_recipes())
def test_a_written_recipe_reads_back(name, tmp_path):
    recipe = mg.open_recipe(name).model_copy(update={"description": 'a "b" \\ µ\n[[steps]]'})
    (tmp_path / "recipe.toml").write_text(recipe.to_toml(), "utf-8")
    assert mg.open_recipe(tmp_path / "recipe.toml") == recipe


@pytest.mark.parametrize(("stated", "used"), [(None, 0.5), (9, 0.5), (2, 2)])
def test_a_recipes_pixel_size_never_hides_another_that_a_file_states(stated, used):
    notes = {"pixel_size": {"Y": 0.5, "X": 0.5}, "instead_of": {"Y": 9, "X": 9}}
    step = {"name": "blur", "method": "gaussian", "inputs": ["input"]}
    image = mg.Micrograph(spotted()).with_pixel_size(stated) if stated else spotted()
    runs = mg.run_recipe(mg.Recipe(version=1, input=notes, steps=[step]), image)
    assert runs["blur"].result.pixel_size == {"Y": used, "X": used}


def test_an_image_has_the_checksum_that_version_1_recipes_hold():
    image = mg.Micrograph((np.arange(900 * 1100).reshape(900, 1100) % 251).astype(np.uint8))
    assert checksum_of(image) == "2b540077"
