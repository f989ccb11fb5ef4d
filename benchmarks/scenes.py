"""Inputs of any size for every method, by role, in memory and as files."""

from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
import shapely
import tomli_w

import napari_micrograph as mg
from napari_micrograph.core import Method, Role
from napari_micrograph.core.roles import IMAGE_ROLES

BOUNDED = ("grow_labels", "grow_shapes")
# Only the time of training would change with more steps, and not with the image.
SETTINGS = {"train_pixel_classifier": {"steps": 20}}
_ON_STRIPES = ("cut_cluster_classify", "measure_lamellae", "measure_pearlite", "striped_areas")
_TRAINERS = {
    "apply_competition": "particle_competition",
    "apply_pixel_model": "train_pixel_model",
    "apply_rule": "learn_rule",
    "classify_pixels": "train_pixel_classifier",
}
_BY_ROLE = {
    Role.MASK: "mask",
    Role.LABELS: "labels",
    Role.CLUSTERS: "labels",
    Role.POINTS: "points",
    Role.SHAPES: "outlines",
}
_SAVERS: dict[str, tuple[Callable[..., None], str]] = {
    "points": (mg.save_table, ".csv"),
    "outlines": (mg.save_outlines, ".geojson"),
    "square": (mg.save_outlines, ".geojson"),
} | dict.fromkeys(_TRAINERS.values(), (mg.save_model, ".npz"))
_STROKE_SIDE = 256


def chosen_methods(names: list[str] | None) -> list[Method]:
    return [getattr(mg, name) for name in names] if names else mg.all_methods()


def unbounded_methods(names: list[str] | None) -> list[Method]:
    return [method for method in chosen_methods(names) if method.name not in BOUNDED]


def input_names(method: Method) -> list[str]:
    """Which parts of a `Scene` the method gets."""

    def name(role: Role) -> str:
        if role in IMAGE_ROLES:
            return "stripes" if method.name in _ON_STRIPES else "image"
        if role is Role.MODEL:
            return _TRAINERS[method.name]
        if method.name in BOUNDED:
            return "seed" if role is Role.LABELS else "square"
        is_taught = role is Role.LABELS and method.inputs[0].role in IMAGE_ROLES
        return "strokes" if is_taught else _BY_ROLE[role]

    return [name(i.role) for i in method.inputs if i.required or i.role in IMAGE_ROLES]


@cache
def _steel() -> np.ndarray:
    return mg.pearlite_steel(seed=200).image.data


class Scene:
    """An 8-bit pattern mirrored on to fill `shape`, and what follows from it.

    `convert` turns 8-bit pixels into the type under test. Marks are the pixels above `level`.
    A `margin` all round repeats the pattern's first row or column.
    """

    def __init__(
        self,
        pattern: np.ndarray,
        level: int,
        shape: tuple[int, ...],
        convert: Callable[[np.ndarray], np.ndarray] = lambda pixels: pixels,
        *,
        lazy: bool = False,
        margin: int = 0,
    ) -> None:
        self.pattern, self.level, self.shape = pattern, level, shape
        self.convert, self.lazy, self.margin = convert, lazy, margin
        self._models: dict[str, mg.Model] = {}

    def inputs(self, method: Method) -> list[Any]:
        return [self.part(name) for name in input_names(method)]

    def part(self, name: str) -> Any:
        if name not in _TRAINERS.values():
            return getattr(self, name)
        if name not in self._models:
            small = Scene(self.pattern, self.level, (_STROKE_SIDE,) * 2, self.convert)
            trainer = getattr(mg, name)
            outputs = trainer.outputs(trainer(*small.inputs(trainer), **SETTINGS.get(name, {})))
            self._models[name] = next(o.value for o in outputs if o.role is Role.MODEL)
        return self._models[name]

    def command(self, method: Method, folder: Path) -> list[Any]:
        """The arguments of ``micrograph`` that run the method on files in `folder`."""
        paths = {name: self.file(name, folder) for name in input_names(method)}
        main = next((name for name, path in paths.items() if path.suffix == ".tif"), "points")
        step = {
            "name": "result",
            "method": method.name,
            "inputs": ["input" if name == main else name for name in input_names(method)],
            "settings": SETTINGS.get(method.name, {}),
            "save": True,
        }
        files = {name: path.name for name, path in paths.items() if name != main}
        recipe = folder / f"{method.name}.toml"
        recipe.write_text(tomli_w.dumps({"version": 1, "files": files, "steps": [step]}), "utf-8")
        return ["run", recipe, paths[main]]

    def file(self, name: str, folder: Path) -> Path:
        save, suffix = _SAVERS.get(name, (mg.save_image, ".ome.tif"))
        if not (path := folder / (name + suffix)).exists():
            save(self.part(name), path)
        return path

    @cached_property
    def image(self) -> Any:
        return self._filled(self.convert(self.pattern))

    @cached_property
    def stripes(self) -> Any:
        return self._filled(self.convert(_steel()))

    @cached_property
    def mask(self) -> Any:
        return self._filled((self.pattern > self.level).view(np.uint8))

    @cached_property
    def labels(self) -> Any:
        return mg.label_objects(self.mask)

    @cached_property
    def outlines(self) -> pd.DataFrame:
        return mg.hulls(self.labels)

    @cached_property
    def points(self) -> pd.DataFrame:
        places = np.argwhere(np.asarray(self.mask[..., ::4, ::4])).astype(float)
        return pd.DataFrame(places, columns=["z", "y", "x"][-len(self.shape) :])

    @cached_property
    def strokes(self) -> Any:
        """Every sixteenth row of a corner, in two classes."""
        rows = np.s_[..., 8:_STROKE_SIDE:16, :_STROKE_SIDE]
        strokes = np.zeros_like(self.mask)
        strokes[rows] = 1 + np.asarray(self.mask[rows])
        return strokes

    @cached_property
    def seed(self) -> np.ndarray:
        seed = np.zeros(self.shape, np.uint8)
        seed[..., 120:130, 120:130] = 1
        return seed

    @cached_property
    def square(self) -> pd.DataFrame:
        return pd.DataFrame({"cluster": [1], "geometry": [shapely.box(120, 120, 130, 130)]})

    def _filled(self, pattern: np.ndarray) -> Any:
        def mirrored(places: np.ndarray, length: int, side: int) -> np.ndarray:
            if margin:
                places = (places - margin).clip(0) * (places < side - margin)
            return np.minimum(places % (2 * length), (-1 - places) % (2 * length))

        def pixels(y: np.ndarray, x: np.ndarray) -> np.ndarray:
            rows = pattern.take(mirrored(y, pattern.shape[0], height), axis=0)
            return rows.take(mirrored(x, pattern.shape[1], width), axis=1)

        (*depth, height, width), margin = self.shape, self.margin
        if self.lazy:
            y, x = (da.arange(side, chunks=2048) for side in (height, width))
            return da.blockwise(pixels, "yx", y, "y", x, "x", meta=pattern)
        y, x = np.arange(height), np.arange(width)
        return np.stack([pixels(y + z, x) for z in range(*depth)]) if depth else pixels(y, x)
