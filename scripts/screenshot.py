"""Take the README's picture of the demo. It needs a display."""

from pathlib import Path

import napari
from qtpy.QtTest import QTest

from napari_micrograph.recipes.demo import run_demo
from napari_micrograph.widgets.demo import add_demo

if __name__ == "__main__":
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    panel = add_demo(viewer, run_demo())
    while panel.background.job:
        QTest.qWait(100)
    viewer.reset_view()
    QTest.qWait(500)
    viewer.window.screenshot(Path(__file__).parent.parent / "docs" / "demo.png", flash=False)
    viewer.close()
