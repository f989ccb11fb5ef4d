import dask.array as da
import numpy as np
import pandas as pd
import pytest
from helpers import assert_same
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from typer.testing import CliRunner

import napari_micrograph as mg
from napari_micrograph.cli import app
from napari_micrograph.files.images import save_image
from napari_micrograph.measure import colony_pieces


def stripes(period, degrees, bright=0.5, side=256, noise=0.1):
    y, x = np.indices((2 * side, 2 * side)) / 2
    across = y * np.cos(np.radians(degrees)) + x * np.sin(np.radians(degrees))
    sharp = (across / period % 1 < bright).reshape(side, 2, side, 2).mean(axis=(1, 3))
    return np.random.default_rng(0).normal(sharp, noise)


@settings(max_examples=10)
@given(st.floats(5, 40), st.floats(1, 179), st.floats(0.2, 0.8))
def test_straight_stripes_are_one_colony_of_known_spacing(period, degrees, bright):
    (colony,) = mg.measure_lamellae(stripes(period, degrees, bright)).colonies.itertuples()
    assert colony.spacing_px == pytest.approx(period, rel=0.02)
    assert abs((colony.direction_deg - degrees + 90) % 180 - 90) < 1.5
    assert colony.bright_width_px == pytest.approx(bright * period, abs=0.5, rel=0.05)


def test_curved_colonies_are_measured_one_by_one_in_physical_units():
    steel = mg.pearlite_steel(seed=1, grains=8, noise=20)
    found = mg.measure_lamellae(steel.image, maps=True)
    truth, labels = steel.truth.data, steel.colonies["label"]
    own = found.colonies.set_index("label").loc[ndimage.median(found.labels.data, truth, labels)]
    spacings = steel.colonies["spacing_px"]
    np.testing.assert_allclose(own["spacing_um"], 0.02 * spacings, rtol=0.01)
    np.testing.assert_allclose(own["area_px"], steel.colonies["area_px"], rtol=0.15)
    mapped = [np.nanmedian(found.spacing.data[truth == label]) for label in labels]
    np.testing.assert_allclose(mapped, 0.02 * spacings, rtol=0.01)


def test_a_mask_limits_the_measurement():
    image, mask = np.hstack([stripes(8, 30), stripes(15, 100)]), np.zeros((256, 512), bool)
    mask[:, 300:] = True
    (colony,) = mg.measure_lamellae(image, mask).colonies.itertuples()
    assert (colony.area_px, round(colony.spacing_px, 1)) == (mask.sum(), 15)


def test_pixels_need_not_be_square():
    image = mg.Micrograph(stripes(10, 0, side=128), pixel_size={"Y": 0.5, "X": 0.2})
    assert mg.measure_lamellae(image).colonies["spacing_um"].item() == pytest.approx(5, rel=0.01)


def test_frames_are_measured_apart_and_fine_stripes_are_flagged():
    frames = mg.Micrograph(np.stack([stripes(p, 20, side=96) for p in (3.3, 9)]), "TYX")
    found = mg.measure_lamellae(frames)
    assert found.colonies[["frame", "label", "resolved"]].to_numpy().tolist() == [
        [0, 1, False],
        [1, 2, True],
    ]
    assert (found.labels.data[1] == 2).all()


@pytest.mark.parametrize("seed", [11, 12])
def test_the_pearlite_recipe_recovers_its_three_figures(seed):
    steel = mg.pearlite_steel(seed=seed)
    (summary,) = mg.run_recipe("pearlite", steel.image)["summary"].result.itertuples()
    assert summary.pearlite_fraction == pytest.approx(steel.pearlite_fraction, abs=0.02)
    assert summary.ferrite_in_pearlite == pytest.approx(steel.ferrite_in_pearlite, abs=0.02)
    areas, spacings = steel.colonies["area_px"], steel.colonies["spacing_px"]
    assert summary.apparent_spacing_px == pytest.approx(np.median(spacings.repeat(areas)), rel=0.05)


def test_missing_pixels_count_in_no_fraction_and_ferrite_may_be_bright():
    image = stripes(12, 40, bright=0.7, side=160)
    image[:60] = np.nan
    (summary,) = mg.measure_pearlite(image, ferrite="bright").itertuples()
    assert summary.pearlite_fraction == pytest.approx(1, abs=0.005)
    assert summary.ferrite_in_pearlite == pytest.approx(0.7, abs=0.02)


def test_the_command_line_quotes_and_saves_the_figures(tmp_path):
    steel = mg.pearlite_steel(side=256, grains=4)
    save_image(steel.image, tmp_path / "steel.tif")
    arguments = ["run", "pearlite", str(tmp_path / "steel.tif"), "--out", str(tmp_path / "out")]
    assert "ferrite_in_pearlite" in CliRunner().invoke(app, arguments).output
    saved = pd.read_csv(tmp_path / "out" / "summary.csv")
    assert saved["pearlite_fraction"].item() == pytest.approx(steel.pearlite_fraction, abs=0.02)


def test_colonies_only_a_few_stripes_wide():
    steel = mg.pearlite_steel(seed=107, spacing=29, grains=6, noise=25)
    found, labels, *_ = mg.measure_lamellae(steel.image.data)
    for colony in steel.colonies.itertuples():
        match = np.bincount(labels[steel.truth.data == colony.label]).argmax()
        assert found["spacing_px"][match - 1] == pytest.approx(colony.spacing_px, rel=0.01)


def test_colonies_that_tiles_cut_are_joined_whatever_the_chunks(monkeypatch):
    steel = mg.pearlite_steel(seed=3, grains=8)
    image, mask = steel.image.data, steel.truth.data > 0
    whole = mg.measure_lamellae(image, mask)
    monkeypatch.setattr(colony_pieces, "SIDE", 200)
    monkeypatch.setattr(colony_pieces, "HALO", 64)
    tiled = mg.measure_lamellae(image, mask, maps=True)
    assert mg.object_f1(tiled.labels, whole.labels) == 1
    assert np.bincount(tiled.labels.ravel())[1:].tolist() == tiled.colonies["area_px"].tolist()
    sizes = [own.colonies.sort_values("area_px") for own in (tiled, whole)]
    for column, tolerance in (
        ("spacing_px", 0.01),
        ("bright_share", 0.01),
        ("centroid_x_px", 0.03),
    ):
        np.testing.assert_allclose(*(own[column] for own in sizes), rtol=tolerance)
    lazy = mg.measure_lamellae(da.from_array(image, (90, 310)), mask, maps=True)
    assert isinstance(lazy.labels, da.Array)
    assert_same(lazy, tiled)


def test_one_mask_serves_every_frame():
    frames = mg.Micrograph(np.stack([stripes(p, 20, side=96) for p in (6, 9)]), "TYX")
    summary = mg.measure_pearlite(frames, np.indices((96, 96))[0] < 72)
    assert summary["pearlite_fraction"].tolist() == [0.75, 0.75]
    assert summary["apparent_spacing_px"].round().tolist() == [6, 9]
