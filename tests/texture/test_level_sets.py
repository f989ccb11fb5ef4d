import dask.array as da
import numpy as np
import pandas as pd
import pytest
import shapely
from helpers import disc

import napari_micrograph as mg

TRUTH = 2 * disc(18, (25, 25), 90) + 5 * disc(14, (62, 62), 90)
IMAGE = np.random.default_rng(0).normal(100 - 50 * (TRUTH > 0), 6)


@pytest.mark.parametrize("stop_at", ["brightness", "edges"])
def test_seeds_grow_to_their_discs(stop_at):
    seeds = 2 * disc(4, (20, 28), 90) + 5 * disc(4, (62, 62), 90)
    grown = mg.grow_labels(IMAGE, seeds, stop_at=stop_at)
    for label in (2, 5):
        assert np.sum((grown == label) != (label == TRUTH)) < 0.12 * np.sum(label == TRUTH)


def test_a_drawn_line_grows_no_farther_than_its_reach():
    line = pd.DataFrame({"geometry": [shapely.LineString([(22, 25), (28, 25)])]})
    assert np.sum(mg.grow_shapes(IMAGE, line) != (TRUTH == 2)) < 40
    assert not mg.grow_shapes(IMAGE, line, reach=5)[~disc(10.5, (25, 25), 90)].any()


def test_a_huge_image_is_refused_at_once():
    huge = da.zeros((50_000, 50_000), dtype=np.uint8, chunks=5000)
    with pytest.raises(mg.InputError, match="Crop it"):
        mg.grow_labels(huge, huge)
