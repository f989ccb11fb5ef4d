import numpy as np
import pytest
from cases import all_cases
from helpers import spotted

import napari_micrograph as mg
from napari_micrograph.core.method import main_result

METHODS = (mg.grow_labels, mg.cut_cluster_classify, mg.particle_competition)


@pytest.mark.parametrize(
    "case", [c for c in all_cases() if c.method in METHODS and not c.settings], ids=str
)
def test_a_hot_pixel_changes_little_and_huge_values_are_refused(case):
    image, *others = case.inputs()
    hot = image.astype(np.float32)
    hot[50, 50] = 1e9
    found, expected = (main_result(case.call(pixels, *others)) for pixels in (hot, image))
    assert (found == expected).mean() > 0.98
    with pytest.raises(ValueError, match="Rescale"):
        case.call(1e300 * spotted(), *others)
