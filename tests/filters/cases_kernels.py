from cases import Case

import napari_micrograph as mg

CASES = [
    Case(mg.convolve, {"kernel": [[0.5, -0.25, 0, 0.25], [0, 0.25, 0.5, -0.25]], "iterations": 3}),
    Case(mg.median, {"radius": 4}),
]
