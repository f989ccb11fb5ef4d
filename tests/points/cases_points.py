from cases import Case

import napari_micrograph as mg

CASES = [
    Case(mg.cluster_marks, {"eps": 9.5, "min_points": 120}),
    Case(mg.hulls, {"kind": "convex"}),
    Case(mg.hulls, {"holes": True, "max_edge": 2}),
]
