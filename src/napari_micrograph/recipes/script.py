"""A recipe as the Python that a person would write."""

from pathlib import Path
from typing import Any

from napari_micrograph.catalog import find_method
from napari_micrograph.core import Micrograph, Role
from napari_micrograph.core.roles import RASTER_ROLES
from napari_micrograph.files.kinds import IMAGE_FILE, kind_for, kind_of
from napari_micrograph.recipes.recipe import INPUT, Recipe, Step
from napari_micrograph.recipes.wiring import check_part

_WIDTH = 100


def script_for(recipe: Recipe, source: Path, original: Micrograph | None) -> str:
    """`source` is the input's file, and `original` what it holds, if that needs adjusting."""
    image = "image" if kind_of(source) is IMAGE_FILE else "points"
    regions = {step.region for step in recipe.steps}
    opening = [
        _opening(name, path) + ".geometry[0]" * (name in regions)
        for name, path in {image: source, **recipe.files}.items()
    ]
    notes = recipe.input
    if original and (notes.axes or notes.pixel_size):
        parts = ["image.data", _literal(notes.axes or original.axes)]
        parts += [_literal(notes.pixel_size or dict(original.pixel_size))]
        parts += [f"unit={_literal(notes.unit)}"] * (notes.unit != "um")
        parts += ["region=image.region"] * (original.region is not None)
        opening.insert(1, _call("image = mg.Micrograph", parts))
    methods = {step.name: find_method(step.method) for step in recipe.steps}
    # Each variable holds one image or table, unless the recipe uses several parts of a result.
    whole = {name.partition(".")[0] for step in recipe.steps for name in step.inputs if "." in name}

    def variable(name: str) -> str:
        if name in whole:
            return f"{name}.{methods[name].main_name}"
        return {INPUT: image, "": "None"}.get(name, name)

    steps, saving = [], []
    for step in recipe.steps:
        method, part = methods[step.name], step.saved_part
        inputs = [variable(name) for name in step.inputs]
        if step.region:
            rasters = [_is_raster(name, recipe, source) for name in step.inputs]
            limit = f".within({step.region})"
            inputs = [text + limit * raster for text, raster in zip(inputs, rasters, strict=True)]
        call = _call(f"{step.name} = mg.{step.method}", [*inputs, *_settings(step)])
        chosen = "" if step.name in whole else part or next(iter(method.parts), "")
        steps.append(call + f".{chosen}" * bool(chosen))
        if step.save:
            suffix, _, save = kind_for(step.saved_role)
            value = f"{step.name}.{part}" if part and step.name in whole else variable(step.name)
            options = ["labels=True"] * (step.saved_role is Role.LABELS)
            target = f"results / {_literal(step.name + suffix)}"
            saving.append(_call(f"mg.{save.__name__}", [value, target, *options, "overwrite=True"]))
    paragraphs = [
        f'"""{recipe.description}"""',
        "from pathlib import Path",
        "import napari_micrograph as mg",
        "\n".join(["here = Path(__file__).parent", *opening]),
        "\n".join(steps),
        "\n".join(['results = here / f"{Path(__file__).stem}-results"', *saving]),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _opening(name: str, path: Path) -> str:
    place = "here / " * (not path.is_absolute()) + _literal(path.as_posix())
    return _call(f"{name} = mg.{kind_of(path).open.__name__}", [place])


def _is_raster(name: str, recipe: Recipe, source: Path) -> bool:
    step, _, part = name.partition(".")
    if maker := next((own for own in recipe.steps if own.name == step), None):
        return check_part(step, find_method(maker.method), part) in RASTER_ROLES
    return bool(name) and kind_of(recipe.files.get(name, source)) is IMAGE_FILE


def _settings(step: Step) -> list[str]:
    """Those that differ from their defaults, and the seed."""
    defaults = dict(find_method(step.method).check({}))
    return [
        f"{name}={_literal(value)}"
        for name, value in step.settings.items()
        if value != defaults[name] or name == "seed"
    ]


def _call(head: str, arguments: list[str]) -> str:
    line = f"{head}({', '.join(arguments)})"
    if len(line) <= _WIDTH:
        return line
    return f"{head}(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"


def _literal(value: Any) -> str:
    """As `repr`, so that users' text stays text, but in double quotes where that is the same."""
    text = repr(value)
    return text if '"' in text or "\\'" in text else text.replace("'", '"')
