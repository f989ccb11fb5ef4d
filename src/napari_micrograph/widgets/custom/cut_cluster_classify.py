"""Cut-Cluster-Classify's widget, which follows the cut and the number of classes as they change."""

from typing import Any

import numpy as np
from napari.utils.colormaps import label_colormap
from qtpy.QtCore import QTimer

from napari_micrograph.chunks.memory import remembering
from napari_micrograph.core import Role
from napari_micrograph.core.method import Output
from napari_micrograph.plots.textures import ColouredFit
from napari_micrograph.texture.survey import Survey
from napari_micrograph.widgets.panel import MethodPanel, Outcome

_FOLLOWED = ("classes", "cut", "delta")
_PLOT_HEIGHT = 260
_LAYER_COLOURS = 49  # as in a new Labels layer


class Widget(MethodPanel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self._surveys: dict[tuple, Survey] = {}
        self._shown: dict[str, Any] | None = None  # the settings of the result on show
        self._pause = QTimer(self.native, singleShot=True, interval=250)
        self._pause.timeout.connect(self._follow)
        for name in _FOLLOWED:
            self.controls[name].changed.connect(lambda: self._pause.start())
        for chooser in (self.controls["form"], self.inputs["model"]):
            chooser.changed.connect(self._offer_what_applies)
        self._offer_what_applies()

    def compute(self, *arguments: Any, **options: Any) -> Outcome:
        with remembering(self._surveys):
            return super().compute(*arguments, **options)

    def finish(self, outcome: Outcome) -> None:
        run, self._shown = outcome.run, None
        if not run.fits:
            super().finish(outcome)
            return
        first, *others = run.fits
        model, wanted = first.evidence.model, run.settings["classes"]
        colours = label_colormap(_LAYER_COLOURS).map(np.arange(1, model.classes + 1))
        fits = [first._replace(evidence=ColouredFit(first.evidence, colours)), *others]
        super().finish(outcome._replace(run=run._replace(fits=fits)))
        self.results.plot.setMinimumHeight(_PLOT_HEIGHT)
        self.results.show_output(Output("model", Role.MODEL, model), None)
        if wanted and model.classes < wanted:
            self.say(f"{self.status.value} Only {model.classes} found; try another patch size.")
        self._shown = run.settings
        self._follow()

    def _follow(self) -> None:
        shown = self._shown
        if shown and self._sources and any(self.controls[n].value != shown[n] for n in _FOLLOWED):
            self.run()

    def _offer_what_applies(self) -> None:
        for control in self.controls.values():
            control.enabled = self.inputs["model"].value is None
        self.controls["delta"].visible = self.controls["form"].value == "published"
