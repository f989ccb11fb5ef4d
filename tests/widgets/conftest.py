import pytest
from napari.components import ViewerModel
from npe2 import PluginManager

from napari_micrograph.widgets import widget_class


@pytest.fixture
def viewer():
    """A viewer without a window, which is enough for most tests and much quicker."""
    PluginManager.instance().discover()
    return ViewerModel()


@pytest.fixture
def open_panel(viewer, qtbot):
    def open_panel(name, **settings):
        panel = widget_class(name)(viewer)
        qtbot.addWidget(panel.native)
        for setting, value in settings.items():
            panel.controls[setting].value = value
        return panel

    return open_panel


@pytest.fixture
def press_run(qtbot):
    def press_run(panel, expect="Done"):
        panel.button.native.click()
        qtbot.waitUntil(lambda: panel.background.job is None, timeout=60_000)
        assert expect in panel.status.value
        if panel.results.plot:
            panel.results.plot.draw()  # as when it comes into view
        return panel

    return press_run
