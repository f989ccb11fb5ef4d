import numpy as np


def test_the_panel_finds_the_truth_and_explains_the_map(viewer, open_panel, press_run):
    viewer.add_labels(np.array([[1, 1, 1, 0, 0]] * 2), name="cells truth", visible=False)
    viewer.add_labels(np.array([[5, 5, 0, 0, 9]] * 2), name="found")
    press_run(open_panel("score_labels"), "error rate 40.00%, object F1 0.667")
    differences = viewer.layers[-1]
    meanings = differences.features["pixel"][differences.data[0]].tolist()
    assert meanings == ["agreed", "agreed", "missed", "agreed", "extra"]
