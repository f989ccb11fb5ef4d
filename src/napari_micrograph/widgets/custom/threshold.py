"""The threshold's panel, whose levels can be dragged in the histogram."""

from typing import Any

from napari_micrograph.widgets.panel import MethodPanel, Outcome

_GRIP_PIXELS = 12


class Widget(MethodPanel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self._estimated: tuple[Any, Any] = (None, None)  # a layer's id and its histogram
        self._held: Any = None
        self._listening = False
        self.controls["method"].changed.connect(self._offer_priors)
        self._offer_priors()

    def finish(self, outcome: Outcome) -> None:
        super().finish(outcome)
        level = outcome.run.settings["level"]
        if level is None:
            self._estimated = (self.grid.unique_id, outcome.run.fits[0].evidence)
        elif self._estimated[0] == self.grid.unique_id:
            self.results.show_evidence(self._estimated[1]._replace(level=level))
        plot = self.results.plot
        if plot is None:
            return
        plot.setVisible(is_current := self._estimated[0] == self.grid.unique_id)
        if is_current:
            self.say(f"{self.status.value} Drag a dashed line to move its level.")
        if not self._listening:
            self._listening = True
            plot.mpl_connect("button_press_event", self._grip)
            plot.mpl_connect("motion_notify_event", self._drag)
            plot.mpl_connect("button_release_event", self._release)

    def _offer_priors(self) -> None:
        self.controls["priors"].visible = wanted = self.controls["method"].value == "mixture"
        if not wanted:
            self.controls["priors"].value = None

    def _lines(self) -> list[Any]:
        from napari_micrograph.plots.histogram import LEVEL_LINE  # matplotlib is slow to load

        return [x for x in self.results.plot.figure.axes[0].lines if x.get_gid() == LEVEL_LINE]

    def _grip(self, event: Any) -> None:
        def gap(line: Any) -> float:
            return abs(line.get_transform().transform((line.get_xdata()[0], 0))[0] - event.x)

        nearest = min(self._lines(), key=gap)
        self._held = nearest if gap(nearest) <= _GRIP_PIXELS else None

    def _drag(self, event: Any) -> None:
        if self._held and event.xdata is not None:
            self._held.set_xdata([event.xdata] * 2)
            self.results.plot.draw_idle()

    def _release(self, event: Any) -> None:
        if self._held:
            self._held = None
            levels = sorted(float(f"{line.get_xdata()[0]:.6g}") for line in self._lines())
            self.controls["level"].value = levels if len(levels) > 1 else levels[0]
            self.run()
