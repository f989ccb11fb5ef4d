import numpy as np
import pandas as pd
import pytest
from scipy import stats

import napari_micrograph as mg


def test_zero_is_a_phase_only_where_the_image_has_pixels():
    labels, image = np.array([[0, 0, 0, 1]]), np.array([[np.nan, np.nan, 5, 9]])
    assert mg.phase_fractions(labels, image)["fraction"].tolist() == [0.5, 0.5]
    assert mg.phase_fractions(labels)["fraction"].tolist() == [1]
    assert mg.phase_fractions(labels, zero="phase")["fraction"].tolist() == [0.75, 0.25]


def test_the_interval_over_fields_is_students():
    fields = np.random.default_rng(0).integers(1, 4, (6, 9, 11))
    fields[0][fields[0] == 3] = 1  # a field that lacks a phase
    summary = mg.phase_fractions(mg.Micrograph(fields, "TYX"), over_fields=True)
    assert summary["label"].tolist() == [1, 2, 3]
    for row in summary.itertuples():
        shares = (fields == row.label).mean(axis=(1, 2))
        expected = stats.ttest_1samp(shares, 0).confidence_interval()
        assert (row.mean - row.interval_95, row.mean + row.interval_95) == pytest.approx(expected)


def test_any_column_of_a_batch_can_be_averaged():
    table = pd.DataFrame({"image": ["a", "b"], "pearlite_fraction": [0.4, 0.6]})
    (row,) = mg.mean_over_fields(table, "pearlite_fraction").itertuples()
    assert (row.fields, row.mean, row.interval_95) == pytest.approx((2, 0.5, 1.2706), abs=1e-4)
    with pytest.raises(mg.InputError, match="column 'fraction'"):
        mg.mean_over_fields(table)
