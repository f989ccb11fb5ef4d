"""The panel of the pixel models, whose probability maps would cover the classes."""

from napari.layers import Image

from napari_micrograph.widgets.panel import MethodPanel, Outcome


class Widget(MethodPanel):
    def finish(self, outcome: Outcome) -> None:
        before = set(self.viewer.layers)
        super().finish(outcome)
        for layer in set(self.viewer.layers) - before:
            if isinstance(layer, Image):
                layer.visible = False
                self.say(f"{self.status.value} The probabilities are in a hidden layer.")
