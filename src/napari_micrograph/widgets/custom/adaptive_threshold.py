"""The adaptive threshold's panel, with all methods side by side on the visible region."""

from functools import partial
from typing import Any

import numpy as np
from magicgui import widgets
from qtpy.QtCore import Qt

from napari_micrograph.chunks import loaded
from napari_micrograph.chunks.inputs import prepare_inputs
from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.thresholds.local_levels import SLIDING_METHODS
from napari_micrograph.widgets.layers_in import read_raster
from napari_micrograph.widgets.panel import MethodPanel
from napari_micrograph.widgets.view import visible_part

_MOST_SIDE = 1024


class Widget(MethodPanel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.comparison: Any = None
        self.compare_button = widgets.PushButton(
            text="Compare methods…", tooltip="Show every method on the visible region."
        )
        self.insert(self.index(self.button), self.compare_button)
        self.compare_button.clicked.connect(self.compare)

    def compare(self) -> None:
        try:
            settings = {name: control.value for name, control in self.controls.items()}
            region = self._visible_region(self.inputs["image"].chosen())
        except InputError as error:
            self.say(str(error), error=True)
            return
        self.background.start(partial(self._masks, region, settings), self._show_comparison)
        self.say("Comparing…")

    def _visible_region(self, layer: Any) -> Micrograph:
        """Of the current plane at full resolution; only the middle of a large view."""
        cuts = visible_part(self.viewer, layer, _MOST_SIDE).cuts
        return read_raster(layer).select({a: c if a in "YX" else c.start for a, c in cuts.items()})

    def _masks(self, region: Micrograph, settings: dict[str, Any]) -> tuple[np.ndarray, dict]:
        (grey,) = prepare_inputs(self.method, [loaded(region)])
        masks = {name: self.method(grey, **settings | {"method": name}) for name in SLIDING_METHODS}
        return grey.data, {name: mask.data for name, mask in masks.items()}

    def _show_comparison(self, result: tuple[np.ndarray, dict]) -> None:
        from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg  # slow to load
        from matplotlib.figure import Figure

        from napari_micrograph.plots.comparison import draw_comparison

        if self.comparison is None:
            self.comparison = FigureCanvasQTAgg(Figure((10, 5.4), layout="constrained"))
            self.comparison.setParent(self.native, Qt.WindowType.Window)
            self.comparison.setWindowTitle("Adaptive thresholds: click one to use it")
            self.comparison.mpl_connect("button_press_event", self._choose)
        self.comparison.figure.clear()
        draw_comparison(*result, self.comparison.figure)
        self.comparison.show()
        self.comparison.draw()
        self.say("Click a picture to use its method. Estimates came from the visible region.")

    def _choose(self, event: Any) -> None:
        if event.inaxes and event.inaxes.get_label() in SLIDING_METHODS:
            self.controls["method"].value = event.inaxes.get_label()
            self.comparison.close()
            self.run()
