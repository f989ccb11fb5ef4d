import dask.array as da
import numpy as np
import pytest
from helpers import assert_same, disc, random_mask, spotted
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from skimage.measure import perimeter_crofton, regionprops

import napari_micrograph as mg


@given(st.integers(0, 999))
def test_matches_scikit_image(seed):
    image = spotted((60, 70), seed)
    labels = mg.label_objects((image > 120) | random_mask(seed, image.shape, 0.02))
    table = mg.measure_objects(labels, image)
    regions = regionprops(labels, image)
    assert table["label"].tolist() == [region.label for region in regions]
    names = {
        "area_px": "area",
        "equivalent_diameter_px": "equivalent_diameter_area",
        "major_axis_px": "axis_major_length",
        "minor_axis_px": "axis_minor_length",
        "solidity": "solidity",
        **{f"intensity_{s}": f"intensity_{s}" for s in ("mean", "std", "min", "max")},
    }
    for ours, theirs in names.items():
        np.testing.assert_allclose(
            table[ours], [r[theirs] for r in regions], 1e-6, 1e-4, err_msg=ours
        )
    np.testing.assert_allclose(
        table[["centroid_y_px", "centroid_x_px"]], [r.centroid for r in regions]
    )
    perimeters = [perimeter_crofton(np.pad(region.image, 1)) for region in regions]
    np.testing.assert_allclose(table["perimeter_px"], perimeters)
    sides = np.array([[0.5, 0], [-0.5, 0], [0, 0.5], [0, -0.5]])
    widest = [pdist((region.coords[:, None] + sides).reshape(-1, 2)).max() for region in regions]
    np.testing.assert_allclose(table["feret_max_px"], widest)


@given(st.integers(0, 999), st.sampled_from([(21, 18), (5, 8, 9)]), st.integers(3, 9))
def test_scattered_labels_merge_across_chunks(seed, shape, chunk):
    random = np.random.default_rng(seed)
    labels, image = random.choice([0, 0, 3, 70_000, 2**40], shape), random.normal(size=shape)
    assert_same(
        mg.measure_objects(da.from_array(labels, chunk), image), mg.measure_objects(labels, image)
    )


def test_a_disc_on_oblong_pixels_is_round_in_micrometres():
    y, x = np.indices((100, 250))
    round_disc = np.hypot(0.5 * (y - 50), 0.2 * (x - 125)) <= 20
    row = mg.measure_objects(mg.Micrograph(round_disc, pixel_size={"Y": 0.5, "X": 0.2})).iloc[0]
    assert row["area_um2"] == pytest.approx(np.pi * 20**2, rel=0.01)
    assert row["perimeter_um"] == pytest.approx(np.pi * 40, rel=0.02)
    for name in ("equivalent_diameter", "feret_max", "feret_min", "major_axis", "minor_axis"):
        assert row[f"{name}_um"] == pytest.approx(40, rel=0.02)
    assert row["circularity"] > 0.97
    assert not row["touches_border"]


def test_a_ball_on_oblong_voxels():
    z, y, x = np.indices((30, 60, 60)) - np.array([15, 30, 30])[:, None, None, None]
    ball = np.sqrt((2 * z) ** 2 + y**2 + x**2) <= 24
    row = mg.measure_objects(mg.Micrograph(ball, "ZYX", {"Z": 1, "Y": 0.5, "X": 0.5})).iloc[0]
    assert row["volume_um3"] == pytest.approx(4 / 3 * np.pi * 12**3, rel=0.02)
    assert row["surface_area_um2"] == pytest.approx(4 * np.pi * 12**2, rel=0.03)
    assert row["major_axis_um"] == pytest.approx(24, rel=0.02)


def test_orientation_is_anticlockwise_as_seen():
    rising = np.eye(9, dtype=int)[::-1]
    assert mg.measure_objects(rising)["orientation_deg"].item() == pytest.approx(45)


def test_a_blob_in_two_frames_is_two_objects():
    movie = mg.Micrograph(np.stack([disc(4)] * 2), "TYX")
    table = mg.measure_objects(mg.label_objects(movie))
    assert table[["label", "frame", "area_px"]].values.tolist() == [
        [1, 0, disc(4).sum()],
        [2, 1, disc(4).sum()],
    ]


def test_channels_are_measured_apart_and_missing_pixels_are_left_out():
    image = mg.Micrograph(np.array([[[1, 3, np.nan]], [[5, np.inf, 9]]]), "CYX")
    row = mg.measure_objects(np.ones((1, 3), int), image).iloc[0]
    assert (row["intensity_mean_c0"], row["intensity_mean_c1"], row["intensity_max_c1"]) == (
        2,
        7,
        9,
    )


def test_bad_inputs_name_the_cause():
    with pytest.raises(ValueError, match="same size"):
        mg.measure_objects(np.ones((5, 5), int), np.ones((6, 5)))
    with pytest.raises(ValueError, match="whole numbers"):
        mg.measure_objects(np.full((5, 5), 0.5))
