import napari_micrograph as mg
from napari_micrograph.texture import survey


def test_changing_the_classes_updates_the_layer_without_new_descriptors(
    viewer, open_panel, press_run, qtbot, monkeypatch
):
    viewer.add_image(mg.texture_mosaic(seed=1).image.data)
    panel = press_run(open_panel("cut_cluster_classify", classes=3))
    assert viewer.layers[-1].data.max() == 3
    monkeypatch.delattr(survey, "describe")
    panel.controls["classes"].value = 2
    qtbot.waitUntil(lambda: viewer.layers[-1].data.max() == 2, timeout=30_000)
    assert len(viewer.layers) == 2
    assert panel.results.outputs["model"].classes == 2
    plotted = panel.results.plot.figure.axes[3].lines[1].get_color()
    assert list(plotted) == list(viewer.layers[-1].get_color(2))
