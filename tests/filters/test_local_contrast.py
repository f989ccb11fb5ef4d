import numpy as np
import pytest
from helpers import spotted
from scipy import ndimage
from skimage.morphology import disk, footprint_from_sequence

import napari_micrograph as mg


@pytest.mark.parametrize("holes", [False, True])
def test_local_contrast_is_the_inner_mean_less_the_rings(holes):
    image = spotted((30, 40))
    if holes:
        image = np.where(image % 7, image, np.nan)
    inner = np.pad(np.ones((3, 3), bool), 4)
    centre, ring = (
        ndimage.generic_filter(image / 1, np.nanmean, footprint=f) for f in (inner, ~inner)
    )
    expected = np.where(np.isfinite(image), centre - ring, np.nan)
    np.testing.assert_allclose(mg.local_contrast(image, inner=3, outer=11), expected, atol=1e-4)


def test_a_ring_needs_room():
    with pytest.raises(mg.InputError, match="no ring"):
        mg.local_contrast(spotted(), inner=9, outer=9)


@pytest.mark.parametrize("radius", [1, 4, 11])
@pytest.mark.parametrize("shape", ["disc", "square"])
@pytest.mark.parametrize(
    ("objects", "peer"), [("bright", ndimage.white_tophat), ("dark", ndimage.black_tophat)]
)
def test_top_hats_match_scipy(radius, shape, objects, peer):
    footprint = footprint_from_sequence(disk(radius, decomposition="sequence")) | (
        shape == "square"
    )
    np.testing.assert_array_equal(
        mg.top_hat(spotted(), radius=radius, objects=objects, shape=shape),
        peer(spotted(), footprint=footprint),
    )


@pytest.mark.parametrize("seed", range(3))
def test_on_the_smear_a_global_threshold_fails_and_local_contrast_succeeds(seed):
    image, truth = (part.data for part in mg.cervical_smear(seed=seed))
    any_level = (mg.label_objects(image < level) for level in range(40, 160, 15))
    assert max(mg.object_f1(labels, truth) for labels in any_level) < 0.8
    assert mg.object_f1(mg.label_objects(mg.threshold(image) == 0), truth) < 0.3
    marks = mg.threshold(mg.local_contrast(image, objects="dark"))
    assert mg.object_f1(mg.label_objects(marks), truth) > 0.95
