"""Scoring, with the scores in words and a key to the map of differences."""

from napari.utils import DirectLabelColormap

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
    def __init__(self, napari_viewer: object) -> None:
        super().__init__(napari_viewer)
        labels, reference = self.inputs["labels"], self.inputs["reference"]
        others = [layer for layer in reference.choices if layer is not labels.value]
        named = [layer for layer in others if layer.name.endswith(("truth", "reference"))]
        if others:  # a layer is never its own reference
            reference.value = (named or others)[0]
            reference.settled = labels.settled = True

    def finish(self, outcome: Outcome) -> None:
        super().finish(outcome)
        scores = outcome.run.result.scores
        if scores.empty:
            self.say("Neither layer has any labels, so there is nothing to score.", error=True)
            return
        for layer in self.viewer.layers:
            if layer.metadata.get("micrograph", {}).get("method") == self.method.name:
                colours = {code: colour for code, (_, colour) in _COLOURS.items()}
                layer.colormap = DirectLabelColormap(color_dict={None: "transparent", **colours})
                layer.features = {"index": list(DIFFERENCES), "pixel": list(DIFFERENCES.values())}
        figures = [text.format(scores[n][0]) for n, text in _HEADLINES.items() if n in scores]
        key = [f"{name} is {DIFFERENCES[code]}" for code, (name, _) in _COLOURS.items()]
        self.say(f"Done. {', '.join(figures)}. In the map, {', '.join(key)}.")
