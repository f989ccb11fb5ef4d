from cases import Case

import napari_micrograph as mg

CASES = [
    Case(mg.ca_edges, {"rule": "wongthanavasu", "steps": 9}),
    Case(mg.ca_edges, {"marks": True}),
]
