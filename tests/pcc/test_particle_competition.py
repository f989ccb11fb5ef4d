"""What users get from their strokes, on images with a known truth."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import shapely
from helpers import assert_same, disc

import napari_micrograph as mg
from napari_micrograph.chunks import threads
from napari_micrograph.chunks.memory import remembering
from napari_micrograph.pcc import fit, overview, survey


@pytest.fixture(scope="module")
def alloy():
    return [part.data for part in mg.scribbled_alloy()]


@pytest.fixture(scope="module")
def result(alloy):
    return mg.particle_competition(alloy[0], alloy[2])


def noisy(values, seed=0):
    return values + np.random.default_rng(seed).normal(0, 0.08, np.shape(values))


def halves(shape=(40, 60)):
    """Classes 1 and 2 side by side, and a stroke on each."""
    truth = np.broadcast_to(1 + (np.arange(shape[1]) >= shape[1] // 2), shape)
    scribbles = np.zeros(shape, np.uint8)
    scribbles[5:-5, 8], scribbles[5:-5, -8] = 1, 2
    return truth, scribbles


def test_scattered_phases_of_equal_grey_are_told_by_texture(alloy, result):
    _, truth, scribbles = alloy
    assert (result.labels == truth).mean() > 0.9
    assert (result.labels == scribbles)[scribbles > 0].all()
    assert result.fit.values["position"] < 0.1
    assert len(result.fit.values["weights"]) < result.fit.evidence.offered


def test_confidence_is_low_where_the_labels_are_wrong(alloy, result):
    wrong = result.labels != alloy[1]
    assert result.confidence[wrong].mean() < 0.6 * result.confidence[~wrong].mean()
    assert (result.confidence[alloy[2] > 0] == 1).all()


def test_the_walk_changes_the_labels(alloy, result, monkeypatch):
    monkeypatch.setattr(fit, "_SWEEPS", (0,))
    assert (mg.particle_competition(alloy[0], alloy[2]).labels != result.labels).any()


def twin_scene():
    """An object with a stroke, and a smaller look-alike beyond the background's stroke."""
    own, twin = disc(28, (64, 36), 128), disc(12, (64, 108), 128)
    scribbles = np.zeros((128, 128), np.uint8)
    scribbles[10:118, 84], scribbles[48:80, 36] = 1, 2
    return noisy(own | twin), scribbles, own, twin


def test_position_counts_for_one_object_but_not_for_many():
    image, scribbles, own, twin = twin_scene()
    run = mg.particle_competition.run(image, scribbles)
    assert run.estimates["position"] == 1
    assert ((run.result.labels == 2) == own).mean() > 0.995
    assert (mg.particle_competition(image, scribbles, position=0).labels[twin] == 2).mean() > 0.9

    many = np.tile(disc(10, side=32), (4, 4))
    scribbles[:] = 0
    scribbles[10:118, 96], scribbles[42:55, 16] = 1, 2
    run = mg.particle_competition.run(noisy(many), scribbles)
    assert run.estimates["position"] == 0
    assert ((run.result.labels == 2) == many).mean() > 0.97


def test_a_few_unpainted_particles_are_found_too():
    particles = disc(22, (64, 30), 128) | disc(15, (24, 100), 128) | disc(15, (104, 100), 128)
    scribbles = np.zeros((128, 128), np.uint8)
    scribbles[10:118, 68], scribbles[52:76, 30] = 1, 2
    labels = mg.particle_competition(noisy(particles), scribbles).labels
    assert ((labels == 2) == particles).mean() > 0.97


def test_position_does_not_count_in_a_fine_mosaic_even_if_it_hangs_together():
    y, x = np.indices((96, 96))
    combs = (x < 8) | ((y // 6 % 2 == 0) & (x < 88))
    scribbles = np.select([x == 3, x == 92], [1, 2])
    assert mg.particle_competition.run(noisy(combs), scribbles).estimates["position"] == 0


@pytest.mark.parametrize("form", ["sampled", "published"])
def test_one_seed_gives_one_result_on_any_number_of_threads(form, monkeypatch):
    truth, scribbles = halves((30, 50))
    image, results = noisy(0.1 * truth), []
    for workers, seed in ((1, 3), (5, 3), (5, 4)):
        monkeypatch.setattr(threads, "WORKERS", workers)
        results.append(mg.particle_competition(image, scribbles, form=form, seed=seed).confidence)
    np.testing.assert_array_equal(results[0], results[1])
    assert (results[1] != results[2]).any()


@pytest.mark.parametrize("layout", ["rgb", "CYX", "first", "last"])
def test_a_class_that_shows_in_one_channel_only(layout):
    truth, scribbles = halves()
    stack = noisy(np.zeros((3 if layout == "rgb" else 5, 40, 60)))
    stack[-1] += truth
    stack[0] *= 1000
    image = {"CYX": mg.Micrograph(stack, "CYX"), "first": stack}.get(layout)
    image = np.moveaxis(stack, 0, -1) if image is None else image
    labels, _, model, *_ = mg.particle_competition(image, scribbles, position=0)
    assert (np.asarray(labels) == truth).mean() > 0.98
    assert (np.asarray(mg.apply_competition(image, model).labels) == truth).mean() > 0.98


def test_strokes_on_one_frame_segment_all_frames():
    truth, strokes = halves()
    truth, scribbles = np.stack([truth, 3 - truth]), np.stack([strokes, 0 * strokes])
    labels = mg.particle_competition(mg.Micrograph(noisy(truth), "TYX"), scribbles).labels
    assert (labels.data == truth).mean() > 0.98


@pytest.mark.parametrize("lazy", [False, True])
def test_seeds_from_points_lines_and_polygons(lazy):
    truth, _ = halves()
    image = da.from_array(noisy(truth), 32) if lazy else noisy(truth)
    points = pd.DataFrame({"y": [9, 30, 9, 30], "x": [8, 15, 50, 44], "class": [4, 4, 9, 9]})
    shapes = [shapely.LineString([(8, 5), (12, 35)]), shapely.box(45, 10, 52, 30)]
    for table in (points, pd.DataFrame({"geometry": shapes, "class": [4, 9]})):
        labels = np.asarray(mg.particle_competition(image, table).labels)
        assert (labels == np.where(truth == 1, 4, 9)).mean() > 0.98


def test_missing_pixels_count_for_nothing():
    image, scribbles, *_ = twin_scene()
    image[:, :5] = np.nan
    other, painted_over = image.copy(), scribbles.copy()
    other[:, :5], painted_over[:3, :5] = np.inf, 2
    expected = mg.particle_competition(image, scribbles).labels
    assert not expected[:, :5].any() and expected[:, 5:].all()
    assert_same(mg.particle_competition(other, painted_over).labels, expected)


@pytest.mark.parametrize("form", ["sampled", "published"])
def test_a_trimap_and_its_replay(form):
    truth = disc(12, side=48)
    rings = [disc(radius, side=48) for radius in (7, 17, 20)]
    trimap = np.select(rings, [255, 128, 64]).astype(np.uint8)
    settings = {"form": form, "trimap": True, "replay": True, "weights": "equal", "neighbours": 20}
    result = mg.particle_competition(noisy(truth), trimap, **settings)
    assert (result.labels == np.where(truth, 255, 64)).mean() > 0.98
    held = (result.replay > 0).sum(axis=(1, 2))
    assert len(held) > 3 and held[0] == (trimap != 128).sum() < held[-2]
    assert_same(result.replay[-1], result.labels)


def test_a_saved_model_segments_another_image(result, tmp_path):
    mg.save_model(result.model, tmp_path / "model.npz")
    model, (image, truth, _) = mg.open_model(tmp_path / "model.npz"), mg.scribbled_alloy(seed=5)
    labels = mg.apply_competition(image.data, model).labels
    assert (labels == truth.data).mean() > 0.88
    assert_same(mg.apply_competition(da.from_array(image.data, 200), model).labels, labels)
    with pytest.raises(mg.InputError, match=r"for 1 channel, but the image has 3"):
        mg.apply_competition(noisy(np.zeros((9, 9, 3))), model)


def test_a_large_plane_is_fitted_from_windows_and_does_not_depend_on_chunks(monkeypatch):
    monkeypatch.setattr(survey, "MOST_WHOLE_PIXELS", 0)
    monkeypatch.setattr(overview, "_MOST_PIXELS", 2**15)
    image, scribbles, own, _ = (np.kron(a, np.ones((3, 3), a.dtype)) for a in twin_scene())
    result = mg.particle_competition(image, scribbles)
    assert ((result.labels == 2) == own).mean() > 0.99
    monkeypatch.setattr("napari_micrograph.pcc.model._MOST_SIDE", 200)
    assert_same(mg.particle_competition(da.from_array(image, 193), scribbles).labels, result.labels)


def test_two_strokes_on_a_huge_image_read_few_chunks():
    read = []

    def chunk(block_id):
        read.append(block_id)
        return noisy(halves((1000, 1000))[0]).astype(np.float32)

    image = da.map_blocks(chunk, chunks=((1000,) * 40,) * 2, meta=np.empty((0, 0), np.float32))
    lines = shapely.linestrings([[(100, 50), (120, 200)], [(700, 50), (720, 200)]])
    result = mg.particle_competition(image, pd.DataFrame({"geometry": lines, "class": [1, 2]}))
    assert len(set(read)) <= 1 + 16 * 4  # of 1,600; a sampled window may lie on four
    assert np.asarray(result.labels[5500, 7250:8000:500]).tolist() == [1, 2]


def test_features_are_reused_until_the_pixels_change(monkeypatch):
    truth, scribbles = halves()
    image, calls, compute = noisy(truth), [], survey.feature_planes
    monkeypatch.setattr(survey, "feature_planes", lambda *a: calls.append(1) or compute(*a))
    with remembering({}):
        first = mg.particle_competition(image, scribbles)
        assert_same(mg.particle_competition(image, scribbles), first)
        assert len(calls) == 1
        image[0, 0] += 1
        mg.particle_competition(image, scribbles)
    assert len(calls) == 2


@pytest.mark.parametrize(
    ("scribbles", "settings", "message"),
    [
        (0 * halves()[1], {}, "no strokes. Paint one"),
        (0 * halves()[1], {"form": "published"}, "no strokes. Paint one"),
        (halves()[1] & 2, {}, "All strokes are of class 2. Choose another"),
        (np.arange(2400).reshape(40, 60), {}, "one label per kind"),
        (halves()[1][1:], {}, "layer of the image's size"),
        (pd.DataFrame({"x": [1], "y": [1]}), {}, "column named 'class'"),
        (pd.DataFrame({"x": [], "y": [], "class": []}), {}, "no strokes"),
        (halves()[1], {"trimap": True}, "only 0, 64, 128 and 255"),
        (halves()[1], {"weights": {"colour": 1}}, "no feature 'colour'. It has: brightness"),
        (halves()[1], {"weights": {"brightness": 0}}, "at least one must be above 0"),
    ],
)
def test_bad_input_says_what_to_do(scribbles, settings, message):
    with pytest.raises(mg.InputError, match=message):
        mg.particle_competition(noisy(halves()[0]), scribbles, **settings)


@pytest.mark.parametrize(
    ("side", "settings"),
    [(600, {"form": "published"}), (50_000, {"form": "published"}), (50_000, {"replay": True})],
)
def test_bounded_work_is_refused_on_large_images(side, settings):
    blank = da.zeros((side, side), dtype=np.uint8)
    with pytest.raises(mg.InputError, match="Crop the image"):
        mg.particle_competition(blank, blank, **settings)
