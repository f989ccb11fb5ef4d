from dataclasses import replace
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from distributed import Client
from helpers import assert_same
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import napari_micrograph as mg
from napari_micrograph.cnn import prediction
from napari_micrograph.cnn.matching import gain_to, levels_of

KEPT_MODEL = Path(__file__).with_name("pores-version-1.npz")


@pytest.fixture(scope="module")
def model():
    return mg.open_model(KEPT_MODEL)


@pytest.fixture(scope="module")
def sample():
    return mg.xray_pores(seed=3, side=256, pores=15, photons=5000)


def f1(image, model, truth):
    return mg.object_f1(mg.label_objects(mg.classify_pixels(image, model).labels), truth)


def test_the_version_1_file_still_finds_pores(model, sample):
    assert model.class_names == ["background", "pore"] and model.pixel_size == 50
    assert f1(sample.image, model, sample.truth) > 0.95


def test_a_saved_model_is_the_same_model(pore_model, tmp_path):
    mg.save_model(pore_model, tmp_path / "model.npz")
    assert_same(mg.open_model(tmp_path / "model.npz"), pore_model)


@pytest.mark.parametrize("damage", ["cut short", "weights missing", "not finite"])
def test_a_damaged_file_is_refused(damage, tmp_path):
    path, arrays = tmp_path / "model.npz", dict(np.load(KEPT_MODEL))
    weights = arrays["weights"]
    np.savez(path, **arrays | {"weights": weights * np.nan if "finite" in damage else weights[1:]})
    if damage == "cut short":
        path.write_bytes(KEPT_MODEL.read_bytes()[:-999])
    with pytest.raises(mg.InputError, match="damaged"):
        mg.open_model(path)


def test_other_channels_are_refused(model):
    with pytest.raises(mg.InputError, match="for 1 channel, but the image has 3"):
        mg.classify_pixels(np.random.default_rng(0).random((20, 20, 3)), model)


@pytest.mark.parametrize("settings", [{}, {"zoom": 1.3, "stride": 3}], ids=str)
def test_chunks_and_pieces_leave_no_seams(model, settings, monkeypatch):
    image = mg.xray_pores(seed=4, side=700).image.data[:90].astype(np.float32)
    image[20:50, 300:420] = np.nan
    whole = mg.classify_pixels(image, model, **settings)
    assert whole.labels.any() and np.isnan(whole.probabilities[:, 20:50, 300:420]).all()
    assert_same(mg.classify_pixels(da.from_array(image, 233), model, **settings), whole)
    monkeypatch.setattr(prediction, "_PIECE", 384)
    assert_same(mg.classify_pixels(image, model, **settings), whole)


def test_a_cluster_gives_the_same_labels(model, sample):
    lazy = mg.classify_pixels(da.from_array(sample.image.data, 128), model).labels
    with Client(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
        found = lazy.compute()
    assert_same(found, mg.classify_pixels(sample.image.data, model).labels)


def test_the_border_of_a_region_is_no_pore(model, sample):
    y, x = np.indices(sample.image.shape)
    outside = np.hypot(y - 128, x - 128) > 101
    labels = mg.classify_pixels(np.where(outside, np.nan, sample.image.data), model).labels
    assert not labels[outside].any()
    assert (labels > ndimage.binary_dilation(sample.truth.data, iterations=2)).sum() < 10


@pytest.mark.parametrize(("factor", "dtype"), [(1 / 16, np.uint16), (1 / 65535, float), (40, "f")])
def test_another_bit_depth_is_recognised(model, sample, factor, dtype):
    assert f1((sample.image.data * float(factor)).astype(dtype), model, sample.truth) > 0.95


def test_an_empty_field_is_not_taken_for_another_bit_depth():
    empty = np.random.default_rng(0).poisson(100, (90, 90))
    full = empty + 4000 * (np.arange(90) < 20)
    assert gain_to(levels_of([full]), levels_of([empty])) == 1
    assert gain_to(levels_of([full]), levels_of([full / 257])) == 257


def test_another_pixel_size_is_resampled(model):
    sample = mg.xray_pores(seed=3, side=256, pores=15)
    image, truth = (np.kron(part.data, np.ones((3, 3), int)) for part in sample)
    fine = mg.Micrograph(image).with_pixel_size(50 / 3)
    assert mg.classify_pixels.run(fine, model).estimates["zoom"] == pytest.approx(1 / 3)
    assert f1(fine, model, truth) > 0.95
    with pytest.raises(mg.InputError, match="Correct the pixel size"):
        mg.classify_pixels(fine.with_pixel_size(1), model)


@given(st.floats(1 / 8, 8), st.integers(0, 30))
def test_resampling_keeps_a_ramp_in_place(zoom, origin):
    ramp = np.add.outer(np.arange(100.0), 2 * np.arange(100.0)).astype(np.float32)[..., None]
    box = [slice(round(50 * zoom), round(50 * zoom) + 2)] * 2
    found = prediction.resampled(prediction.Part(ramp[origin:, origin:], (origin,) * 2), box, zoom)
    centres = (np.arange(box[0].start, box[0].stop) + 0.5) / zoom - 0.5
    np.testing.assert_allclose(found[..., 0], np.add.outer(centres, 2 * centres), atol=0.3)


def test_a_stride_repeats_every_so_many_pixels(model, sample):
    dense, coarse = (mg.classify_pixels(sample.image.data, model, stride=s).labels for s in (1, 4))
    assert_same(coarse, np.kron(dense[::4, ::4], np.ones((4, 4), np.uint8)))


def test_only_one_class_gives_a_mask(model, sample):
    renumbered = replace(model, classes=np.array([3, 7], np.uint8))
    image = sample.image.data
    expected = 7 * mg.classify_pixels(image, model).labels
    assert_same(mg.classify_pixels(image, renumbered, only=7).labels, expected)
    with pytest.raises(mg.InputError, match="no class 5"):
        mg.classify_pixels(image, renumbered, only=5)


def test_specks_become_background_but_objects_keep_their_pixels(model, sample):
    noisy = mg.xray_pores(seed=3, side=256, pores=15, photons=700).image.data
    raw, cleaned = (
        mg.classify_pixels(noisy, m).labels for m in (replace(model, least_area=0), model)
    )
    ids = mg.label_objects(raw)
    areas = np.bincount(ids.ravel())[ids]
    assert (areas < 4).any() and (cleaned[areas < 4] == 0).mean() > 0.8
    assert (cleaned == raw)[areas > 40].mean() > 0.999
