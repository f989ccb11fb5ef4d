"""What every declared method promises. Its widget's part is in widgets/test_contract.py."""

import copy
import pickle
import subprocess
import sys

import dask.array as da
import generate
import numpy as np
import pandas as pd
import pytest
import zarr
from cases import all_cases
from helpers import assert_same, spotted

import napari_micrograph as mg
from napari_micrograph.chunks import tiling
from napari_micrograph.core import Role
from napari_micrograph.core.method import main_result
from napari_micrograph.core.roles import IMAGE_ROLES
from napari_micrograph.recipes import runner

CASES = all_cases()
every_method = pytest.mark.parametrize("method", mg.all_methods(), ids=lambda m: m.name)
every_case = pytest.mark.parametrize("case", CASES, ids=str)
raster_cases = pytest.mark.parametrize(
    "case", [c for c in CASES if any(i.role is not Role.POINTS for i in c.method.inputs)], ids=str
)
image_cases = pytest.mark.parametrize(
    "case", [c for c in CASES if c.method.inputs[0].role in IMAGE_ROLES], ids=str
)


def converted(case, convert):
    """The case's inputs, with each raster converted."""
    return [
        convert(data) if isinstance(data, np.ndarray) and argument.role is not Role.POINTS else data
        for argument, data in zip(case.method.inputs, case.inputs(), strict=False)
    ]


@raster_cases
@pytest.mark.parametrize("chunks", [(37, 64), 200, ((3, 40, 1, 53), (70, 2, 7, 52))], ids=str)
def test_chunked_equals_whole(case, chunks):
    result = case.call(*converted(case, lambda data: da.from_array(data, chunks)))
    expected = case.call(*case.inputs())
    if isinstance(main_result(expected), np.ndarray) and not case.bounded:
        assert isinstance(main_result(result), da.Array)
    assert_same(result, expected)


@raster_cases
def test_tiles_in_memory_equal_whole(case, monkeypatch):
    expected = case.call(*case.inputs())
    monkeypatch.setattr(tiling, "_TILE_PIXELS", 1)
    monkeypatch.setattr(tiling, "_TILE_WIDTH", 50)
    assert_same(case.call(*case.inputs()), expected)


@raster_cases
@pytest.mark.parametrize("kind", ["zarr", "memmap", "pyramid", "strided", "big-endian"])
def test_any_kind_of_array_gives_the_same_result(case, kind, tmp_path_factory):
    def memmap(data):
        np.save(path := tmp_path_factory.mktemp("memmap") / "data.npy", data)
        return np.load(path, mmap_mode="r")

    convert = {
        "zarr": lambda data: zarr.array(data, chunks=(32,) * data.ndim),
        "memmap": memmap,
        "pyramid": lambda data: [data, data[::2, ::2], data[::4, ::4]],
        "strided": lambda data: np.asfortranarray(data[::-1])[::-1],
        "big-endian": lambda data: data.astype(data.dtype.newbyteorder(">")),
    }[kind]
    assert_same(case.call(*converted(case, convert)), case.call(*case.inputs()))


@every_case
def test_the_input_is_untouched(case):
    inputs = case.inputs()
    before = copy.deepcopy(inputs)
    case.call(*inputs)
    for data, original in zip(inputs, before, strict=True):
        assert_same(data, original)


@every_case
def test_a_recipe_step_agrees_with_the_function(case, monkeypatch):
    inputs = case.inputs()
    files = {f"file{number}": str(number) for number in range(1, len(inputs))}
    monkeypatch.setattr(runner, "open_any", lambda path: inputs[int(path.name)])
    step = {"name": "step", "method": case.method.name, "inputs": ["input", *files]}
    recipe = mg.Recipe(version=1, files=files, steps=[step | {"settings": case.settings or {}}])
    assert_same(mg.run_recipe(recipe.check(), inputs[0])["step"].result, case.call(*inputs))


@every_case
def test_estimates_given_back_repeat_the_result(case):
    run = case.method.run(*case.inputs(), **case.settings or {})
    assert_same(case.method(*case.inputs(), **run.settings | run.estimates), run.result)


@image_cases
def test_colour_that_is_really_grey_is_grey(case):
    grey, *others = case.inputs()
    rgba = np.dstack([grey, grey, grey, np.full_like(grey, 255)])
    assert_same(case.call(rgba, *others), case.call(grey, *others))


@raster_cases
def test_what_lies_outside_a_region_plays_no_part(case):
    def with_bar(data):
        bar = np.pad(data, ((0, 25), (0, 0)), constant_values=data.max())
        return mg.Micrograph(bar).within(np.s_[:-25])

    result, expected = (
        main_result(case.call(*i)) for i in (converted(case, with_bar), case.inputs())
    )
    is_image = isinstance(result, mg.Micrograph)
    assert_same(result.select({"Y": slice(-25)}) if is_image else result, expected)


@image_cases
def test_time_frames_do_not_mix(case):
    first, second = case.inputs(spotted(seed=1)), case.inputs(spotted(seed=2))
    expected = main_result(case.call(*second))
    if len(first) > 1 or not isinstance(expected, np.ndarray):
        pytest.skip("not a method from one image to another")
    result = main_result(case.call(mg.Micrograph(np.stack([first[0], second[0]]), "TYX")))
    frame = result.select({"T": 1}).data
    if frame.max() > expected.max() and frame.dtype.kind in "iu":  # ids run on through the frames
        frame = np.where(frame, frame - (frame.max() - expected.max()), 0)
    assert_same(frame, expected)


@pytest.mark.parametrize("case", [c for c in CASES if not c.settings], ids=str)
@pytest.mark.parametrize(("dtype", "top"), [(np.uint16, 4095), (np.float32, 10_000), (float, 1e-3)])
def test_default_labels_do_not_depend_on_the_intensity_range(case, dtype, top):
    image, *others = case.inputs()
    output = case.method.outputs(case.call(image, *others))[0]
    if case.method.inputs[0].role not in IMAGE_ROLES or output.role is not Role.LABELS:
        pytest.skip("not a method from an image to labels")
    if any(isinstance(other, mg.Model) for other in others):
        pytest.skip("a model is tied to the range that it was fitted on")
    rescaled = main_result(case.call((image * (top / 255)).astype(dtype), *others))
    assert ((rescaled > 0) == (output.value > 0)).mean() > 0.995


@every_case
@pytest.mark.parametrize("kind", ["constant", "missing", "partly missing", "tiny", "one row"])
def test_degenerate_images_give_a_result(case, kind):
    holed = spotted().astype(np.float32)
    holed[:40, :70], holed[60, 60], holed[70, 70] = np.nan, np.inf, -np.inf
    image = {
        "constant": np.full((30, 40), 7, np.uint8),
        "missing": np.full((30, 40), np.nan, np.float32),
        "partly missing": holed,
        "tiny": spotted()[:5, :5],
        "one row": spotted((9, 500))[:1],
    }[kind]
    output = case.method.outputs(case.call(*case.inputs(image)))[0]
    if isinstance(output.value, np.ndarray):
        assert output.value.shape[-2:] == image.shape
    if output.role is Role.LABELS and case.method.inputs[0].role in IMAGE_ROLES:
        assert not output.value[~np.isfinite(image)].any()
    if isinstance(output.value, pd.DataFrame) and kind == "missing":
        assert output.value.empty


@every_case
def test_a_cancelled_job_stops_the_method(case):
    inputs = case.inputs()
    with mg.Job() as job, pytest.raises(mg.Cancelled):
        job.cancel()
        case.call(*inputs)


@every_method
def test_everything_is_documented(method):
    assert method.doc.short_description and method.doc.many_returns and method.doc.examples
    assert [p.arg_name for p in method.doc.params] == [
        a.name for a in method.inputs + method.settings
    ]
    assert all(argument.help for argument in method.inputs + method.settings)


@every_method
def test_defaults_are_valid_and_unknown_settings_are_refused(method):
    method.check({setting.name: setting.default for setting in method.settings})
    with pytest.raises(ValueError, match="'sigmaa' is not a known setting"):
        method.check({"sigmaa": 1})
    assert pickle.loads(pickle.dumps(method)) is method


@pytest.mark.parametrize("path", generate.GENERATED, ids=lambda path: path.name)
def test_generated_files_are_current(path):
    assert path.read_text("utf-8") == generate.GENERATED[path](), "run scripts/generate.py"


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import napari_micrograph.cli", {"numpy", "pydantic"}),
        ("mg.all_methods(); mg.run_recipe", {"napari", "magicgui", "qtpy", "jax"}),
    ],
)
def test_imports_stay_light_and_free_of_a_gui(code, unwanted):
    script = f"import sys, napari_micrograph as mg; {code}; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", script], text=True).split()
    )
