"""Learning a rule, with a picture of what was learnt."""

from napari_micrograph.widgets.panel import MethodPanel, Outcome


class Widget(MethodPanel):
    def finish(self, outcome: Outcome) -> None:
        super().finish(outcome)
        rule = outcome.run.result.rule
        self.results.show_evidence(rule)
        advice = (
            f"F1 on the example: {rule.score:.3f}. Save the model to apply it to other images."
            if rule.score
            else "Nothing was learnt. Mark all the wanted pixels of the example."
        )
        self.say(f"{self.status.value} {advice}")
