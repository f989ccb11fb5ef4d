"""Write the simulated samples to sample_data/, each with a recipe that runs on it."""

from pathlib import Path

import numpy as np

import napari_micrograph as mg
from napari_micrograph.recipes.recipe import recipe_text

FOLDER = Path(__file__).parent.parent / "sample_data"

SCRIBBLES = """version = 1
description = "Segment the alloy from its scribbles, and measure its phases."

[files]
scribbles = "scribbled_alloy_scribbles.ome.tif"

[[steps]]
name = "labels"
method = "particle_competition"
inputs = ["input", "scribbles"]
save = true

[[steps]]
name = "fractions"
method = "phase_fractions"
inputs = ["labels"]
save = true
"""

BLOCKS = """version = 1
description = "Divide a tissue into regions whose blocks look alike, and measure their shares."

[[steps]]
name = "labels"
method = "cluster_blocks"
inputs = ["input"]
settings = { classes = 3 }
save = true

[[steps]]
name = "fractions"
method = "phase_fractions"
inputs = ["labels"]
save = true
"""

TEXTURES = """version = 1
description = "Split an image into its textures, and measure their shares."

[[steps]]
name = "labels"
method = "cut_cluster_classify"
inputs = ["input"]
save = true

[[steps]]
name = "fractions"
method = "phase_fractions"
inputs = ["labels"]
save = true
"""

RULE = """version = 1
description = "Learn from the clean shapes a rule that removes noise, and apply it."

[files]
clean = "noisy_shapes_truth.ome.tif"

[[steps]]
name = "rule"
method = "learn_rule"
inputs = ["input", "clean"]
save = true

[[steps]]
name = "labels"
method = "apply_rule"
inputs = ["input", "rule"]
save = true
"""

TRAINING = """version = 1
description = "Train a CNN on the outlined pores, and find all of them with it."

[files]
polygons = "xray_training_polygons.geojson"

[[steps]]
name = "model"
method = "train_pixel_classifier"
inputs = ["input", "polygons"]
save = true

[[steps]]
name = "labels"
method = "classify_pixels"
inputs = ["input", "model"]
save = true
"""

RECIPES = {
    "bright_particles": recipe_text("particles"),
    "cervical_smear": recipe_text("nuclei"),
    "fluorescent_nuclei": recipe_text("nuclei"),
    "noisy_shapes": RULE,
    "pearlite_steel": recipe_text("pearlite"),
    "scribbled_alloy": SCRIBBLES,
    "texture_mosaic": TEXTURES,
    "two_cell_tissue": BLOCKS,
    "xray_pores": recipe_text("pores"),
    "xray_training": TRAINING,
}


def write_sample(name: str, folder: Path) -> None:
    (folder / f"{name}.toml").write_text(RECIPES[name], "utf-8", newline="\n")
    for part, value in getattr(mg, name)()._asdict().items():
        stem = name if part == "image" else f"{name}_{part}"
        if isinstance(value, mg.Micrograph):
            write_if_changed(value, folder / f"{stem}.ome.tif", labels=part != "image")
        elif "geometry" in getattr(value, "columns", ()):
            mg.save_outlines(value, folder / f"{stem}.geojson", overwrite=True)


def write_if_changed(image: mg.Micrograph, path: Path, *, labels: bool) -> None:
    """Each OME-TIFF gets a new id, which would make every run a change in git."""
    old = mg.open_image(path) if path.exists() else None
    if not (old and old.pixel_size == image.pixel_size and np.array_equal(old, image)):
        mg.save_image(image, path, labels=labels, overwrite=True)


if __name__ == "__main__":
    for name in RECIPES:
        write_sample(name, FOLDER)
