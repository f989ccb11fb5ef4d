import dask.array as da
import numpy as np
import pytest

import napari_micrograph as mg


@pytest.mark.parametrize("spacing", [6, 20])
def test_pearlite_is_found_and_grain_boundaries_are_not(spacing):
    steel = mg.pearlite_steel(seed=spacing, spacing=spacing, grains=9)
    assert np.mean(mg.striped_areas(steel.image.data) == (steel.truth.data > 0)) > 0.97


@pytest.mark.parametrize("share", [0, 1])
def test_no_second_phase_is_invented(share):
    steel = mg.pearlite_steel(side=256, grains=8, pearlite=share)
    assert (mg.striped_areas(steel.image.data) == share).all()


def test_chunks_do_not_matter():
    image = mg.pearlite_steel(seed=4).image.data
    chunked = mg.striped_areas(da.from_array(image, (171, 203)))
    np.testing.assert_array_equal(chunked, mg.striped_areas(image))
