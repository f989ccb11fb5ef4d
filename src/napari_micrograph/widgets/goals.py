"""What the start panel offers to find."""

from typing import NamedTuple

from napari_micrograph.recipes.recipe import FORMAT_VERSION, INPUT, Recipe, Step, open_recipe


class Goal(NamedTuple):
    sample: str
    recipe: str  # a built-in one or, if it learns from the user's strokes, a method
    description: str = ""
    applies: str = ""  # the method that takes what was learnt to other images


GOALS = {
    "Bright particles": Goal("bright_particles", "particles"),
    "Dark pores": Goal("xray_pores", "pores"),
    "Nuclei or cells": Goal("fluorescent_nuclei", "nuclei"),
    "Pearlite in steel": Goal("pearlite_steel", "pearlite"),
    "Regions, from a few scribbles": Goal(
        "scribbled_alloy",
        "particle_competition",
        "Paint a stroke on each kind of region, and the rest is filled in.",
        "apply_competition",
    ),
    "Anything, by training": Goal(
        "xray_training",
        "train_pixel_classifier",
        "Outline a few examples, train for about a minute, then apply it to a folder.",
        "classify_pixels",
    ),
}


def recipe_of(goal: Goal) -> Recipe:
    if not goal.applies:
        return open_recipe(goal.recipe)
    # Its strokes are the user's to draw, so only the image is wired.
    step = Step(name="labels", method=goal.recipe, inputs=[INPUT], save=True)
    return Recipe(version=FORMAT_VERSION, description=goal.description, steps=[step])
