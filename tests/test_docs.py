"""The manual's examples run as they stand."""

import re
import runpy
import shutil
from pathlib import Path

import napari
import pytest
from helpers import spotted

import napari_micrograph as mg

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page.stem != "reference"],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_python_examples(page, tmp_path, monkeypatch, qapp):
    monkeypatch.setattr("napari.run", lambda: napari.current_viewer().close())
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    script = tmp_path / "example.py"
    script.write_text("\n".join(blocks(page, "python")), "utf-8")
    assert "mg" in runpy.run_path(str(script))


def test_the_example_recipe(tmp_path):
    (tmp_path / "mine.toml").write_text(blocks(ROOT / "docs/recipes.md", "toml")[0])
    objects = mg.run_recipe(tmp_path / "mine.toml", spotted())["objects"].result
    assert objects["area_px"].sum() == (spotted() > 120).sum()


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_the_sample_file_is_the_sample():
    assert (
        mg.object_f1(
            mg.open_image(ROOT / "sample_data/xray_pores_truth.ome.tif"), mg.xray_pores().truth
        )
        == 1
    )
