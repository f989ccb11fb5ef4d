import numpy as np
from helpers import spotted
from matplotlib.backend_bases import MouseEvent

import napari_micrograph as mg
from napari_micrograph.thresholds.local_levels import SLIDING_METHODS


def drag(axes, *points):
    """Press at the first point, move through the others and let go."""
    canvas, moves = axes.figure.canvas, [("motion_notify_event", point) for point in points[1:]]
    for name, point in [
        ("button_press_event", points[0]),
        *moves,
        ("button_release_event", points[-1]),
    ]:
        canvas.callbacks.process(
            name, MouseEvent(name, canvas, *axes.transData.transform(point), 1)
        )


def test_dragging_a_level_thresholds_again(viewer, open_panel, press_run, qtbot):
    viewer.add_image(spotted())
    panel = press_run(open_panel("threshold", method="mixture", classes=3))
    low, high = viewer.layers[1].metadata["micrograph"]["estimates"]["level"]
    drag(panel.results.plot.figure.axes[0], (high, 10), (130.5, 10))
    qtbot.waitUntil(lambda: panel.background.job is None)
    np.testing.assert_array_equal(viewer.layers[1].data, np.digitize(spotted(), [low, 130.5]))


def test_the_comparison_shows_the_visible_region_and_a_click_chooses(viewer, open_panel, qtbot):
    layer = viewer.add_image(spotted())
    panel = open_panel("adaptive_threshold")
    layer.corner_pixels = np.array([[10, 20], [69, 99]])
    panel.compare_button.native.click()
    qtbot.waitUntil(lambda: panel.background.job is None, timeout=60_000)
    pictures = {axes.get_label(): axes for axes in panel.comparison.figure.axes}
    for name in SLIDING_METHODS:
        expected = mg.adaptive_threshold(spotted()[10:70, 20:100], method=name)
        np.testing.assert_array_equal(pictures[name].images[0].get_array(), expected)
    drag(pictures["otsu"], (30, 30))
    qtbot.waitUntil(lambda: panel.background.job is None)
    assert viewer.layers[1].metadata["micrograph"]["settings"]["method"] == "otsu"


def test_circled_points_light_up_their_blocks(viewer, open_panel, press_run, qtbot):
    image = spotted((96, 128))
    viewer.add_image(image)
    panel = press_run(open_panel("cluster_blocks", block=8, method="agglomerative"))
    scatter, tree = panel.results.plot.figure.axes
    assert tree.lines
    right, (bottom, top) = scatter.get_xlim()[1] - 2, np.add(scatter.get_ylim(), (0.2, -0.2))
    drag(scatter, (120, bottom), (right, bottom), (right, top), (120, top))
    qtbot.waitUntil(lambda: panel.background.job is None)
    bright = image.reshape(12, 8, 16, 8).mean(axis=(1, 3)) > 120
    np.testing.assert_array_equal(viewer.layers[2].data, np.kron(bright, np.ones((8, 8))))
