"""Every method's widget agrees with its function, and its layers lie on their source."""

import runpy

import numpy as np
import pytest
from cases import all_cases
from helpers import assert_same
from npe2 import PluginManifest

import napari_micrograph as mg
from napari_micrograph.core import Role
from napari_micrograph.core.roles import IMAGE_ROLES
from napari_micrograph.files.kinds import open_any
from napari_micrograph.recipes.export import export
from napari_micrograph.recipes.history import plan_for
from napari_micrograph.widgets.layers_out import drawings

PLACEMENT = {
    "scale": (0.5, 0.2),
    "translate": (30, -4),
    "rotate": 25,
    "shear": [0.1],
    "affine": [[0, 1, 5], [-1, 0, 2], [0, 0, 1]],
    "units": "nm",
    "axis_labels": ("row", "column"),
}


def add_input(viewer, role, data, folder, placement):
    if role is Role.MODEL:
        mg.save_model(data, folder / "model.npz")
        return folder / "model.npz"
    if role is Role.SHAPES:
        (drawing,) = drawings(mg.hulls, data)
        return viewer.add_shapes(drawing.data, **drawing.options, **placement)
    if role is Role.POINTS:
        return viewer.add_points(data, **placement)
    return (viewer.add_image if role in IMAGE_ROLES else viewer.add_labels)(data, **placement)


@pytest.fixture
def run_case(viewer, open_panel, press_run, tmp_path):
    def run_case(case, placement):
        pairs = list(zip(case.method.inputs, case.inputs(), strict=False))
        sources = {
            a.name: add_input(viewer, a.role, data, tmp_path, placement) for a, data in pairs
        }
        before = list(viewer.layers)
        panel = open_panel(case.method.name, **case.settings or {})
        for name, source in sources.items():
            panel.inputs[name].value = source
        return press_run(panel), [layer for layer in viewer.layers if layer not in before]

    return run_case


@pytest.mark.parametrize("case", all_cases(), ids=str)
def test_the_widget_and_what_it_exports_agree_with_the_function(case, run_case, tmp_path):
    panel, added = run_case(case, {})
    expected = case.method.outputs(case.call(*case.inputs()))[0]
    if expected.role is Role.POINTS:
        assert_same(added[0].features, expected.value.drop(columns=["y", "x"]))
    elif isinstance(expected.value, np.ndarray):
        np.testing.assert_array_equal(added[0].data, expected.value)
    else:
        assert_same(
            panel.results.outputs["model" if expected.role is Role.MODEL else "table"],
            expected.value,
        )
    plan = plan_for([panel.call.main()])
    (step,) = plan.recipe.steps
    recipe, script = (export(plan, tmp_path / name) for name in ("steps.toml", "steps.py"))
    source = open_any(recipe.input)
    replayed = mg.run_recipe(recipe.path, source)[step.name].result
    for result in (step.saved_output(replayed).value, runpy.run_path(str(script.path))[step.name]):
        assert_same(
            np.asarray(result) if isinstance(result, mg.Micrograph) else result, expected.value
        )


@pytest.mark.parametrize("case", [case for case in all_cases() if not case.settings], ids=str)
def test_layers_lie_on_their_source_and_a_second_run_updates_them(
    case, run_case, viewer, press_run
):
    panel, added = run_case(case, PLACEMENT)
    source, layers = viewer.layers[0], list(viewer.layers)
    press_run(panel)
    assert list(viewer.layers) == layers
    for layer in added:
        position = [0] * (layer.ndim - 2) + [11, 23]
        np.testing.assert_allclose(
            layer.data_to_world(position)[-2:], source.data_to_world((11, 23))
        )
        assert layer.units[-2:] == source.units
        assert layer.ndim > 2 or layer.axis_labels == source.axis_labels


def test_the_manifest_is_valid_and_its_commands_exist():
    manifest = PluginManifest.from_distribution("napari-micrograph")
    manifest.validate_imports()
    titles = [widget.display_name for widget in manifest.contributions.widgets]
    assert titles[0] == "Start here" and {m.title for m in mg.all_methods()} < set(titles)
