from pathlib import Path

import pytest
from helpers import spotted

import napari_micrograph as mg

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
    ],
)
def test_a_mistake_is_named_before_any_image_is_read(tmp_path, old, new, message):
    (tmp_path / "recipe.toml").write_text(VERSION_1.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        mg.open_recipe(tmp_path / "recipe.toml")
