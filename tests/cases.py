"""What the contract tests call each method with.

Every method is called with its defaults. A file ``tests/*/cases_*.py`` adds calls with a list
``CASES``; there, a case without settings replaces the default one.
"""

import runpy
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from helpers import spotted

import napari_micrograph as mg
from napari_micrograph.core import Method, Role
from napari_micrograph.core.roles import IMAGE_ROLES


def example(role, image):
    """An input for `role` that follows from `image`."""
    if role in IMAGE_ROLES:
        return image
    mask = np.nan_to_num(image) > 120
    if role is Role.MASK:
        return mask.astype(np.uint8)
    if role is Role.POINTS:
        return np.argwhere(mask).astype(float)
    labels = mg.label_objects(mask)
    return mg.hulls(labels) if role is Role.SHAPES else labels


class Case(NamedTuple):
    method: Method
    settings: dict | None = None
    make_inputs: Callable | None = None  # from an image; by default an example for each role
    bounded: bool = False  # reads all of its input at once, so its result need not be lazy
    replaces_default: bool = False  # for a method whose defaults take too long

    def inputs(self, image=None):
        image = spotted() if image is None else image
        if self.make_inputs:
            return self.make_inputs(image)
        wanted = (i for i in self.method.inputs if i.required or i.role in IMAGE_ROLES)
        return [example(argument.role, image) for argument in wanted]

    def call(self, *inputs):
        return self.method(*inputs, **self.settings or {})

    def __str__(self):
        return "-".join([self.method.name, *map(str, (self.settings or {}).values())])


def all_cases():
    files = sorted(Path(__file__).parent.glob("*/cases_*.py"))
    extra = [case for path in files for case in runpy.run_path(str(path))["CASES"]]
    replaced = {case.method for case in extra if not case.settings or case.replaces_default}
    return [Case(method) for method in mg.all_methods() if method not in replaced] + extra
