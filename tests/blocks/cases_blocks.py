from cases import Case

import napari_micrograph as mg

CASES = [Case(mg.cluster_blocks, {"method": "agglomerative", "block": 9, "step": 4, "classes": 3})]
