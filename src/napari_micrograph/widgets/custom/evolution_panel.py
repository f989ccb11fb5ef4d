"""What the panels of automata and agents share: only the settings in use, and a history to play."""

from typing import Any

from napari import layers
from napari.utils import Colormap

from napari_micrograph.widgets.panel import MethodPanel, Outcome
from napari_micrograph.widgets.records import Key, record_of

# Lets the image show through, and stands out on both dark and bright ones.
_CLEAR_AT_ZERO = Colormap(
    [(0.1, 0.3, 1, 0), (0.1, 0.3, 1, 1), (0.9, 0.1, 0.6, 1), (1, 0.6, 0, 1)],
    controls=[0, 0.01, 0.5, 1],
    name="clear at zero",
)


class EvolutionPanel(MethodPanel):
    def __init__(self, napari_viewer: Any) -> None:
        super().__init__(napari_viewer)
        self.form.changed.connect(self._hide_unused)
        self._hide_unused()

    def settings_in_use(self) -> dict[str, bool]:
        """For each setting that does not always matter, whether it does now."""
        return {}

    def finish(self, outcome: Outcome) -> None:
        before = list(self.viewer.layers)
        super().finish(outcome)
        last, history = (self._layer_of(name) for name in outcome.run.result._fields[:2])
        for layer in (last, history):
            if isinstance(layer, layers.Image) and layer not in before:
                layer.colormap = _CLEAR_AT_ZERO
        has_history = len(outcome.drawings) > 1
        last.visible = not has_history  # the last step would cover the others
        if history is not None:
            history.visible = has_history
        if has_history:
            axis = self.viewer.dims.ndim - history.ndim
            self.viewer.dims.set_current_step(axis, 0)
            self.say(f"{self.status.value} Play the steps with the slider below the image.")

    def _layer_of(self, output: str) -> Any:
        key = Key(self.method.name, output, self.grid.unique_id, self.step)
        own = (x for x in reversed(self.viewer.layers) if (r := record_of(x)) and r.key == key)
        return next(own, None)

    def _hide_unused(self) -> None:
        for name, is_used in self.settings_in_use().items():
            self.controls[name].visible = is_used
