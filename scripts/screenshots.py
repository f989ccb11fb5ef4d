"""Follow each tutorial's clicks in a real window and save its picture. It needs a display.

Give names to take only those. A step that no longer works as written stops the script.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.array as da
import numpy as np
from user import User

import napari_micrograph as mg
from napari_micrograph.recipes.demo import run_demo
from napari_micrograph.widgets.demo import add_demo

IMAGES = Path(__file__).parent.parent / "docs" / "images"
SAMPLE = ("File", "Open Sample", "Micrograph")


def start(user: User, goal: str) -> None:
    user.menu("Plugins", "Micrograph", "Start here")
    user.set("I want", goal)
    user.press("Try a sample")


def demo(user: User) -> None:
    add_demo(user.viewer, run_demo())


def pores(user: User) -> None:
    start(user, "Dark pores")
    user.press("Run all steps")
    user.reads("60 rows")
    user.tab("marks")


def nuclei(user: User) -> None:
    user.menu(*SAMPLE, "Fluorescent nuclei (simulated)")
    user.menu("Layers", "Segment", "Particles, pores and nuclei", "Segment nuclei or blobs")
    user.run()
    user.menu("Layers", "Measure", "Measure objects")
    user.run()
    user.reads("rows")
    user.menu("Layers", "Measure", "Score against a reference")
    user.run()
    user.reads("object F1 1.0")


def tissue(user: User) -> None:
    user.menu(*SAMPLE, "Brain tissue with two cell types")
    user.menu("Layers", "Classify", "Textures and tissues", "Cluster blocks")
    user.run()
    user.reads("Circle points")


def scribbles(user: User) -> None:
    start(user, "Regions, from a few scribbles")
    user.run()
    user.reads("confidence layer")


def pearlite(user: User) -> None:
    start(user, "Pearlite in steel")
    user.press("Run all steps")
    user.tab("colonies")
    user.reads("rows")


def cnn(user: User) -> None:
    start(user, "Anything, by training")
    user.press("Train")
    user.reads("Done")


def automata(user: User) -> None:
    user.menu(*SAMPLE, "Shapes and lines under")
    user.menu("Layers", "Filter", "Cellular automata", "Run a cellular automaton")
    user.set("steps", 3)
    user.press("More settings")
    user.set("history", True)
    user.run()
    user.reads("slider")
    user.viewer.layers.clear()
    user.menu(*SAMPLE, "Shapes and lines under")
    user.menu("Layers", "Filter", "Cellular automata", "Learn a marking rule")
    user.run()
    user.reads("F1 on the example: 0.9")


def large(user: User) -> None:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        tile, path = mg.xray_pores().image, Path(folder, "large.ome.tif")
        mirrored = np.pad(tile.data, (0, 512), mode="symmetric")
        mg.save_image(tile.with_data(da.tile(mirrored, (6, 6))), path)
        user.viewer.open(path, plugin="napari-micrograph")
        user.viewer.scene.camera.zoom *= 9
        user.menu("Layers", "Segment", "Particles, pores and nuclei", "Mark particles or pores")
        user.set("objects", "dark")
        user.press("Preview the visible part")
        user.reads("Preview of the view")
        user.photograph(IMAGES / "large.jpg")
        user.run()
        user.reads("Done")


def scripting(user: User) -> None:
    user.menu(*SAMPLE, "Bright carbide particles")
    user.menu("Layers", "Segment", "Particles, pores and nuclei", "Mark particles or pores")
    user.run()
    user.menu("Layers", "Segment", "Thresholds", "Label objects")
    user.run()
    user.menu("Layers", "Measure", "Measure objects")
    user.run()
    user.menu("Layers", "Data", "Export a recipe or script")
    user.reads("3. Measure objects")


SCENES = (demo, pores, nuclei, tissue, scribbles, pearlite, cnn, automata, large, scripting)

if __name__ == "__main__":
    scenes = {scene.__name__: scene for scene in SCENES}
    if len(sys.argv) == 2:
        user = User()
        scenes[sys.argv[1]](user)
        if sys.argv[1] != "large":  # taken halfway
            user.photograph(IMAGES / f"{sys.argv[1]}.jpg")
        user.viewer.close()
    else:  # a process each, because software OpenGL does not survive many viewers
        for name in sys.argv[1:] or scenes:
            subprocess.check_call([sys.executable, __file__, name])
