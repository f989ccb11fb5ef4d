import numpy as np
import pytest

import napari_micrograph as mg
from napari_micrograph.chunks import sample_windows


@pytest.mark.parametrize("seed", range(20))
def test_windows_are_whole_and_do_not_overlap_where_there_is_room(seed):
    random = np.random.default_rng(seed)
    shape, side = random.integers(60, 300, 2), int(random.integers(1, 20))
    places = np.arange(shape.prod()).reshape(shape)
    windows = sample_windows(mg.Micrograph(places, "YX"), side, 9)
    assert [window.shape for window in windows] == [(side, side)] * 9
    assert len(np.unique(windows)) == 9 * side**2


@pytest.mark.parametrize("fields", [4, 8, 16])
def test_each_window_sees_another_part_of_a_mosaics_fields(fields):
    mosaic = np.tile(np.arange(100 * 100).reshape(100, 100), (fields, fields))
    windows = sample_windows(mg.Micrograph(mosaic, "YX"), 20, 16)
    assert len({window[0, 0] for window in windows}) == 16
