"""Scoring, with the scores in words and a key to the map of differences."""

from typing import Any

from napari import layers
from napari.utils import DirectLabelColormap

from napari_micrograph.core import InputError
from napari_micrograph.measure.scores import DIFFERENCES
from napari_micrograph.widgets.panel import MethodPanel, Outcome

# Told apart with any kind of colour vision.
_COLOURS = {1: ("blue", "#56b4e9"), 2: ("orange", "#e69f00"), 3: ("pink", "#cc79a7")}
_HEADLINES = {
    "mean_iou": "Mean IoU {:.3f}",
    "error_rate": "error rate {:.2%}",
    "object_f1": "object F1 {:.3f}",
}


class Widget(MethodPanel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.viewer.layers.events.inserted.connect(self._offer_layers, position="last")
        self._offer_layers()

    def _offer_layers(self) -> None:
        """Left alone, both pickers would offer the same layer."""
        labels, reference = self.inputs["labels"], self.inputs["reference"]
        offered = [layer for layer in reference.choices if isinstance(layer, layers.Labels)]
        offered = [layer for layer in offered if not layer.name.endswith("differences")]
        offered.sort(key=lambda layer: layer.name.endswith(("truth", "reference")))
        if len(offered) > 1:
            if not labels.settled:
                labels.value = offered[0]
            if not reference.settled:
                reference.value = [layer for layer in offered if layer is not labels.value][-1]

    def read_inputs(self) -> Any:
        labels, reference = (picker.value for picker in self.inputs.values())
        if labels is reference and labels is not None:
            raise InputError("Choose two different layers: the result, and its reference.")
        return super().read_inputs()

    def finish(self, outcome: Outcome) -> None:
        colours: dict[Any, str] = {code: colour for code, (_, colour) in _COLOURS.items()}
        meaning = {
            "colormap": DirectLabelColormap(color_dict={None: "transparent", **colours}),
            "features": {"index": list(DIFFERENCES), "pixel": list(DIFFERENCES.values())},
        }
        drawings = [d._replace(options=d.options | meaning) for d in outcome.drawings]
        super().finish(outcome._replace(drawings=drawings))
        scores = outcome.run.result.scores
        if scores.empty:
            self.say("Neither layer has any labels, so there is nothing to score.", error=True)
            return
        for layer in self._sources:
            layer.visible = False  # their colours would pass for those of the map
        figures = [text.format(scores[n][0]) for n, text in _HEADLINES.items() if n in scores]
        key = [f"{name} is {DIFFERENCES[code]}" for code, (name, _) in _COLOURS.items()]
        self.say(f"Done. {', '.join(figures)}. In the map, {', '.join(key)}.")
