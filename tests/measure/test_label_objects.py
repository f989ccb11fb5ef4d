import dask.array as da
import numpy as np
from helpers import random_mask
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import napari_micrograph as mg

shapes = st.sampled_from([(1, 30), (23, 1), (19, 24), (6, 7, 9)])


@given(st.integers(0, 999), shapes, st.floats(0, 0.7), st.integers(3, 12))
def test_matches_scipy_whole_and_in_chunks(seed, shape, share, chunk):
    mask = random_mask(seed, shape, share)
    expected, _ = ndimage.label(mask, np.ones((3,) * mask.ndim))
    np.testing.assert_array_equal(mg.label_objects(mask), expected)
    np.testing.assert_array_equal(mg.label_objects(da.from_array(mask, chunk)), expected)


def test_many_objects_across_the_tiles_of_a_large_array():
    mask = random_mask(0, (700, 4500), 0.2)
    expected, count = ndimage.label(mask, np.ones((3, 3)))
    assert count > 90_000
    np.testing.assert_array_equal(mg.label_objects(mask), expected)


def test_a_diagonal_and_a_u_across_chunks_are_one_object_one_cluster_and_one_hull():
    u = np.zeros((20, 20), bool)
    u[2:18, 2] = u[2:18, 17] = u[17, 2:18] = True
    for mask in (np.eye(20, dtype=bool), u):
        chunked = da.from_array(mask, 10)
        assert mg.label_objects(chunked).max().compute() == 1
        assert len(mg.hulls(mg.cluster_marks(chunked, eps=1.5, min_points=2))) == 1
