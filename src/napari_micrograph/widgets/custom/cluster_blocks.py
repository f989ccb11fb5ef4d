"""The block clustering's panel. Points that are circled in its plot light up in the image."""

from functools import partial
from typing import Any

import numpy as np
import shapely
from napari.utils.colormaps import DirectLabelColormap

from napari_micrograph.chunks import loaded
from napari_micrograph.chunks.inputs import prepare_inputs
from napari_micrograph.core import Run
from napari_micrograph.widgets.layers_in import read_raster
from napari_micrograph.widgets.layers_out import Drawing
from napari_micrograph.widgets.panel import MethodPanel, Outcome
from napari_micrograph.widgets.publish import publish


class Widget(MethodPanel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.lasso: Any = None
        self._run: Any = None
        self.controls["method"].changed.connect(self._offer_tree_settings)
        self._offer_tree_settings()

    def finish(self, outcome: Outcome) -> None:
        from napari_micrograph.plots.blocks import class_colours  # matplotlib is slow to load

        classes = np.arange(1, 256)
        in_plot = _colormap(dict(zip(classes.tolist(), class_colours(classes), strict=True)))
        drawings = [d._replace(options=d.options | in_plot) for d in outcome.drawings]
        super().finish(outcome._replace(drawings=drawings))
        if self._run is None:
            self.results.plot.plotted.connect(self._offer_lasso)
        self._run = outcome.run
        self.say(f"{self.status.value} Circle points to see their blocks.")

    def _offer_lasso(self) -> None:
        from matplotlib.widgets import LassoSelector  # matplotlib is slow to load

        if self.lasso:
            self.lasso.disconnect_events()
        scatter, select = self.results.plot.figure.axes[0], partial(self.select, self._run)
        self.lasso = LassoSelector(scatter, select, useblit=False, props={"color": "yellow"})

    def select(self, run: Run, vertices: list[tuple[float, float]]) -> None:
        """Mark every block whose features lie inside the polygon, sampled or not."""
        from napari_micrograph.plots.blocks import plotted

        if not self._sources:
            self.say("The image is gone. Run the method again.", error=True)
            return
        source, image = self.grid, read_raster(self.grid)
        # A click selects nothing, which clears the marks.
        outline = shapely.make_valid(shapely.Polygon(vertices if len(vertices) > 2 else None))

        def mark() -> Drawing:
            (grey,) = prepare_inputs(self.method, [image])
            marks = run.fits[0].evidence.grid.paint(
                grey, lambda features: shapely.intersects_xy(outline, plotted(features))
            )
            options = _colormap({1: "yellow"})
            return Drawing("selected_blocks", "labels", loaded(marks).data, marks.axes, options)

        def show(drawing: Drawing) -> None:
            publish(self.viewer, self.method, run, drawing, source)
            self.say(f"The selected blocks cover {drawing.data.mean():.1%} of the image.")

        self.background.start(mark, show)

    def _offer_tree_settings(self) -> None:
        wanted = self.controls["method"].value == "agglomerative"
        for control in (self.controls["linkage"], self.controls["height"]):
            control.visible = wanted
            if not wanted:
                control.value = control.setting.default


def _colormap(colours: dict[Any, Any]) -> dict[str, Any]:
    return {"colormap": DirectLabelColormap(color_dict={None: "transparent", **colours})}
