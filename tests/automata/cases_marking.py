import numpy as np
from cases import Case
from helpers import spotted

import napari_micrograph as mg


def with_rule(image):
    return [
        image,
        mg.learn_rule(
            spotted(), spotted() > 120, pattern="contrast", level=120, delta=20, steps=2
        ).rule,
    ]


CASES = [
    Case(mg.run_automaton, {"rule": "life", "border": "wrap", "steps": 20}),
    Case(mg.run_automaton, {"rule": "popovici", "until_stable": True}, bounded=True),
    Case(mg.agent_marks, {"form": "automaton", "start": "random", "generations": 5}),
    Case(mg.agent_marks, {"hops": 20}, lambda image: [image, np.array([[0.0, 2], [40, 66]])]),
    Case(mg.apply_rule, None, with_rule),
]
