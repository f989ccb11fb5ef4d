import dask.array as da
import numpy as np
import pytest
from helpers import spotted

import napari_micrograph as mg


def unreadable(block):
    raise AssertionError("a chunk was read")


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        (mg.sobel, {}),
        (mg.gaussian, {"sigma": 3}),
        (mg.ca_edges, {"delta": 5}),
        (mg.ca_edges, {"rule": "wongthanavasu"}),
        (mg.threshold, {"level": 5}),
        (mg.mark_spots, {"size": 32, "level": 5}),
        (mg.label_objects, {}),
        (mg.cluster_marks, {"eps": 2, "min_points": 5}),
    ],
)
def test_a_call_with_its_settings_given_reads_nothing(method, settings):
    huge = da.zeros((100_000, 100_000), dtype="u1", chunks=256).map_blocks(
        unreadable, meta=np.empty((0, 0), "u1")
    )
    assert method.outputs(method(huge, **settings))[0].value.shape == huge.shape


@pytest.mark.parametrize("lazy", [False, True])
def test_progress_rises_to_one(lazy):
    image, shares = spotted((1200, 1200)), []
    with mg.Job(shares.append):
        mg.threshold.run(da.from_array(image, 300) if lazy else image)
    assert 0 < shares[0] <= shares[-1] == 1
