"""The recipe format: a versioned TOML file of steps. It holds no code."""

import re
import tomllib
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from napari_micrograph.catalog import find_method
from napari_micrograph.core import InputError, Method, Role
from napari_micrograph.core.method import Output
from napari_micrograph.core.settings import validated
from napari_micrograph.recipes.input_notes import InputNotes
from napari_micrograph.recipes.wiring import check_part, check_wiring

__all__ = ["Recipe", "open_recipe"]

FORMAT_VERSION = 1
INPUT = "input"
_BUILT_IN = files("napari_micrograph.recipes") / "builtin"


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Annotated[str, StringConstraints(pattern=r"^[a-z0-9_-]+$")]  # also names its saved file
    method: str
    inputs: list[str]
    settings: dict[str, Any] = {}
    region: str = ""
    save: bool | str = False

    @property
    def saved_part(self) -> str:
        """Empty for the main one."""
        return self.save if isinstance(self.save, str) else ""

    @property
    def saved_role(self) -> Role:
        return check_part(self.name, find_method(self.method), self.saved_part)

    def saved_output(self, result: Any) -> Output:
        """The part of the step's result that `save` names, by default the main one."""
        outputs = find_method(self.method).outputs(result)
        if self.save is True:
            return outputs[0]
        for output in outputs:
            if output.name == self.save:
                return output
        raise InputError(f"With these settings, step {self.name!r} gives no {self.save!r} to save.")


class Recipe(BaseModel):
    """A chain of methods with their settings. `open_recipe` reads one, `run_recipe` runs it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    version: int
    description: str = ""
    input: InputNotes = InputNotes()
    files: dict[str, Path] = {}
    steps: Annotated[list[Step], Field(min_length=1)]

    def check(self) -> "Recipe":
        """Raise an error that names the step if a method, setting or input is wrong."""
        if INPUT in self.files:
            raise InputError(f"[files] cannot use the name {INPUT!r}: that is the image.")
        known: dict[str, Method | None] = dict.fromkeys([INPUT, *self.files])
        for step in self.steps:
            try:
                _check_step(step, known)
            except (InputError, TypeError) as error:
                raise InputError(f"Step {step.name!r}: {error}") from None
            known[step.name] = find_method(step.method)
        return self

    def to_toml(self) -> str:
        """The text of a recipe file."""
        import tomlkit  # only for writing

        def inline(value: Any) -> Any:
            if not isinstance(value, dict):
                return value
            table = tomlkit.inline_table()
            table.update({key: inline(item) for key, item in value.items() if item is not None})
            return table

        content = self.model_dump(mode="json", exclude_defaults=True)
        if self.files:
            content["files"] = {name: path.as_posix() for name, path in self.files.items()}
        if "input" in content:
            content["input"] = {key: inline(value) for key, value in content["input"].items()}
        content["steps"] = [{k: inline(v) for k, v in step.items()} for step in content["steps"]]
        return tomlkit.dumps(content)

    def with_settings(self, step: str, /, **settings: Any) -> "Recipe":
        """A copy in which some settings of the step named `step` are changed."""
        names = [own.name for own in self.steps]
        if step not in names:
            raise InputError(f"There is no step {step!r}. The steps are: {', '.join(names)}.")
        steps = [
            own.model_copy(update={"settings": own.settings | settings})
            if own.name == step
            else own
            for own in self.steps
        ]
        return self.model_copy(update={"steps": steps}).check()

    def with_change(self, change: str) -> "Recipe":
        """A copy changed as in ``"clusters.eps=2.5"``. The value is TOML, or a bare word."""
        parts = re.fullmatch(r"([\w-]+)\.(\w+)\s*=\s*(.+)", change.strip())
        if not parts:
            raise InputError(f"Write the change {change!r} as STEP.SETTING=VALUE.")
        step, setting, value = parts.groups()
        with suppress(tomllib.TOMLDecodeError):
            value = tomllib.loads(f"value = {value}")["value"]
        return self.with_settings(step, **{setting: value})


def _check_step(step: Step, known: dict[str, Method | None]) -> None:
    method = find_method(step.method)
    method.check(step.settings)
    if step.name in known:
        raise InputError("that name is taken already.")
    check_wiring(method, step.inputs, known)
    if step.region and (step.region == INPUT or known.get(step.region, method) is not None):
        raise InputError(f"the region {step.region!r} must be a name from [files].")
    if isinstance(step.save, str):
        if step.save.lower() in ("true", "false", "yes", "no"):
            raise InputError("write save = true or save = false, without quotes.")
        check_part(step.name, method, step.save)


def builtin_recipes() -> list[str]:
    return sorted(Path(entry.name).stem for entry in _BUILT_IN.iterdir())


def recipe_text(source: str | Path) -> str:
    if source in builtin_recipes():
        return (_BUILT_IN / f"{source}.toml").read_text("utf-8")
    if not Path(source).is_file():
        names = ", ".join(builtin_recipes())
        raise InputError(f"The recipe {str(source)!r} is neither a file nor one of: {names}.")
    try:
        return Path(source).read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"The recipe {source} is not UTF-8 text. Save it as UTF-8.") from None


def open_recipe(source: str | Path) -> Recipe:
    """Read and check a recipe, given its file or a built-in name such as ``"particles"``."""
    try:
        content = tomllib.loads(recipe_text(source))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"The recipe {source} is not valid TOML: {error}.") from None
    if isinstance(version := content.get("version"), int) and version > FORMAT_VERSION:
        raise InputError(f"{source} is from a newer napari-micrograph. Upgrade to run it.")
    recipe = validated(Recipe, content, f"The recipe {source}")
    beside = {name: Path(source).parent / path for name, path in recipe.files.items()}
    for name, path in beside.items():
        if not path.exists():
            raise InputError(f"The recipe {source}: files.{name} names {path}, which is missing.")
    return recipe.model_copy(update={"files": beside}).check()
