"""The built-in automata."""

from napari_micrograph.automata.classic_rules import CLASSIC_RULES
from napari_micrograph.widgets.custom.evolution_panel import EvolutionPanel
from napari_micrograph.widgets.panel import Outcome


class Widget(EvolutionPanel):
    def settings_in_use(self) -> dict[str, bool]:
        rule = self.controls["rule"].value
        return {
            "level": rule in CLASSIC_RULES,
            "delta": rule == "popovici",
            "number": rule == "elementary",
            **dict.fromkeys(("neighbourhood", "radius", "through_depth"), rule != "elementary"),
        }

    def finish(self, outcome: Outcome) -> None:
        super().finish(outcome)
        settings, taken = outcome.run.settings, outcome.run.result.steps
        if settings["until_stable"]:
            state = "Stable" if taken < settings["steps"] else "Not yet seen to be stable"
            self.say(f"{self.status.value} {state} after step {taken:,}.")
