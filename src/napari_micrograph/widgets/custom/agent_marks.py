"""Feature marking by agents."""

from napari_micrograph.widgets.custom.evolution_panel import EvolutionPanel


class Widget(EvolutionPanel):
    def settings_in_use(self) -> dict[str, bool]:
        no_points = self.inputs["points"].value is None
        return {"start": no_points, "share": no_points and self.controls["start"].value == "random"}
