from cases import Case

import napari_micrograph as mg

CASES = [Case(mg.gaussian, {"sigma": 12.5})]
