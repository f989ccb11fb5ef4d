import numpy as np
from helpers import spotted

import napari_micrograph as mg


def test_a_preset_fills_the_box_and_a_typed_kernel_runs(viewer, open_panel, press_run):
    viewer.add_image(spotted())
    panel = open_panel("convolve")
    panel.preset.value = "laplace"
    assert panel.weights.value.split() == ["0", "1", "0", "1", "-4", "1", "0", "1", "0"]
    panel.weights.value = "1 2\n3 -1/2"
    assert panel.preset.value == "typed"
    press_run(panel)
    expected = mg.convolve(spotted(), kernel=[[1, 2], [3, -0.5]])
    np.testing.assert_array_equal(viewer.layers[-1].data, expected)
    panel.weights.value = "1 2\n3"
    press_run(panel, expect="rows of equally many numbers")


def test_the_slider_plays_the_history(viewer, open_panel, press_run):
    viewer.add_image(spotted(), scale=(2, 2))
    panel = press_run(open_panel("run_automaton", rule="life", steps=6, history=True))
    _, states, history = viewer.layers
    assert viewer.dims.nsteps[0] == 7 and viewer.dims.current_step[0] == 0
    assert history.visible and not states.visible and list(history.scale) == [1, 2, 2]
    panel.controls["history"].value = False
    press_run(panel)
    assert states.visible and not history.visible


def test_a_learnt_rule_is_shown_and_offered_for_saving(viewer, open_panel, press_run):
    noisy, clean = mg.noisy_shapes(side=96)
    viewer.add_image(noisy.data)
    viewer.add_labels(clean.data)
    panel = press_run(open_panel("learn_rule"), expect="F1 on the example: 0.9")
    assert isinstance(panel.results.outputs["model"], mg.LearntRule)
    assert [len(axes.collections) for axes in panel.results.plot.figure.axes] == [8, 8]
