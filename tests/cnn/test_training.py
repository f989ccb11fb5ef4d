from dataclasses import replace

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import shapely
from helpers import assert_same, spotted

import napari_micrograph as mg
from napari_micrograph.cnn import fitting
from napari_micrograph.cnn.targets import IGNORED, PRESUMED


def painted(image):
    return np.where(image > 120, 7, 3).astype(np.uint8)


def polygons(*rows):
    return pd.DataFrame(rows, columns=["class", "geometry"])


@pytest.fixture
def prepare(monkeypatch):
    """The model and lessons that a training would start from, without compiling anything."""
    seen = []
    monkeypatch.setattr(fitting, "fit", lambda model, batches, *_: seen.append(batches) or model)
    return lambda *data, **settings: (
        mg.train_pixel_classifier(*data, **settings),
        seen[-1]._lessons,
    )


def whole(lesson):
    return np.where(lesson.held == IGNORED, lesson.taught, lesson.held)


@pytest.mark.parametrize("seed", [0, 1])
def test_outlines_of_some_pores_find_the_others_here_and_elsewhere(pore_model, seed):
    image, truth = mg.xray_pores(seed=seed)
    labels = mg.classify_pixels(image, pore_model).labels
    assert pore_model.outside == "mostly background" and pore_model.score > 0.85
    assert mg.object_f1(mg.fill_outlines(mg.hulls(mg.cluster_marks(labels)), image), truth) > 0.9


@pytest.mark.parametrize("network", ["unet", "published"])
def test_painted_labels_keep_their_values(network):
    images = [spotted(seed=1), spotted((80, 60), seed=2)]
    model = mg.train_pixel_classifier(
        images, [painted(image) for image in images], steps=40, network=network, stride=2
    )
    assert (model.network, model.outside) == (network, "unlabelled")
    assert (mg.classify_pixels(spotted(), model).labels == painted(spotted())).mean() > 0.97
    chunked = mg.classify_pixels(da.from_array(spotted(), (97, 50)), model)
    assert_same(chunked, mg.classify_pixels(spotted(), model))


def test_a_flat_image_looks_flat_to_the_published_net_up_to_its_border(prepare):
    model, _ = prepare(spotted(), painted(spotted()), network="published")
    flat = np.full((40, 50), 200.0)
    flat[10:20, 10:20] = np.nan
    found = mg.classify_pixels(flat, model).probabilities[0]
    assert np.nanmax(found) - np.nanmin(found) < 1e-5


def test_stopping_keeps_the_best_check(monkeypatch):
    scores, weights = iter([0.5, 0.9, 0.7]), []
    monkeypatch.setattr(
        fitting, "_mean_iou", lambda m, _: weights.append(m.weights) or next(scores)
    )
    with mg.TrainingWatch(lambda check: check.step == 15 and watch.stop()) as watch:
        model = mg.train_pixel_classifier(spotted(), painted(spotted()), steps=100)
    assert model.score == 0.9 and model.history[:, 0].tolist() == [5, 10, 15]
    assert (model.weights == weights[1]).all() and (model.weights != weights[2]).any()


def test_cancelling_stops_at_the_next_step():
    shares = []
    with mg.Job(shares.append) as job, pytest.raises(mg.Cancelled):  # noqa: SIM117
        with mg.TrainingWatch(lambda check: job.cancel()):
            mg.train_pixel_classifier(spotted(), painted(spotted()), steps=100)
    assert shares[-1] == 0.06


def test_going_on_keeps_what_was_learnt_and_adds_classes(pore_model, prepare):
    image, outlines, _ = mg.xray_training(photons=20_000)
    more = pd.concat([outlines, polygons(("crack", shapely.box(0, 0, 40, 3)))])
    model, _ = prepare(image, more, pore_model)
    assert model.class_names == ["background", "pore", "crack"]
    crop = image.data[:128, :128]
    with_specks = (replace(m, least_area=0) for m in (pore_model, model))
    old, new = (mg.classify_pixels(crop, m).probabilities for m in with_specks)
    np.testing.assert_allclose(new[1] / new[:2].sum(axis=0), old[1], atol=1e-4)


def test_what_each_choice_teaches_outside_a_polygon(prepare):
    two = polygons(("a", shapely.box(9.5, 9.5, 19.5, 19.5)), ("b", shapely.box(50, 50, 60, 60)))
    expected = {
        "unlabelled": [0, IGNORED, IGNORED],
        "mostly background": [1, 0, PRESUMED],
        "background": [1, 0, 0],
    }
    for outside, targets in expected.items():
        _, (lesson,) = prepare(spotted(), two, outside=outside)
        assert whole(lesson)[15, [19, 21, 30]].tolist() == targets


def test_outlined_objects_get_a_background_but_samples_of_phases_do_not(prepare):
    image = np.random.default_rng(0).normal(100, 3, (100, 100))
    image[10:20, 10:20], image[60:90, 60:90] = 50, image[60:90, 60:90] + 60
    dark, bright = shapely.box(9.5, 9.5, 19.5, 19.5), shapely.box(59.5, 59.5, 89.5, 89.5)
    objects, _ = prepare(image, polygons(("pore", dark), ("inclusion", bright)))
    assert objects.class_names == ["background", "inclusion", "pore"]
    phases, _ = prepare(image, polygons((4, bright.buffer(-6)), (9, shapely.box(30, 5, 50, 50))))
    assert phases.outside == "unlabelled" and phases.classes.tolist() == [4, 9]


def test_both_halves_of_a_bow_tie_count(prepare):
    tie = shapely.Polygon([(10, 10), (50, 50), (50, 10), (10, 50)])
    _, (lesson,) = prepare(spotted(), pd.DataFrame({"geometry": [tie]}))
    assert (whole(lesson) == 1).sum() == pytest.approx(800, 0.05)


def test_validation_regions_hold_each_class_and_teach_nothing(prepare):
    image = spotted((600, 700))
    _, lessons = prepare(image, painted(image))
    held, taught = np.zeros((2, 600, 700), bool)
    for patch, own, kept_out in lessons:
        box = tuple(slice(a, a + n) for a, n in zip(patch.origin, own.shape, strict=True))
        held[box] |= kept_out >= 0
        taught[box] |= own >= 0
    assert (held != taught).all()
    assert 0.05 < held[image > 120].mean() < 0.2 and 0.05 < held[image <= 120].mean() < 0.2


def test_only_the_chunks_around_the_polygons_are_read(prepare):
    read = set()

    def noted(block, block_id=None):
        read.add(block_id)
        return block + 9

    blank = da.zeros((6000, 6000), np.uint8, chunks=1000)
    prepare(
        blank.map_blocks(noted, meta=blank._meta), polygons((1, shapely.box(30, 5200, 60, 5230)))
    )
    assert read == {(5, 0)}


def test_only_labelled_planes_of_a_stack_teach(prepare):
    stack = spotted((6, 40, 50))
    labels = painted(stack) * (np.arange(6) == 4)[:, None, None]
    _, (lesson,) = prepare(stack, labels, outside="background")
    assert (lesson.patch.pixels[..., 0] == stack[4]).all()


def test_images_of_halving_sizes_are_no_pyramid(prepare):
    images = [spotted((128, 128), seed=1), spotted((64, 64), seed=2)]
    assert len(prepare(images, [painted(image) for image in images])[1]) == 2


def test_images_are_brought_to_one_depth_and_pixel_size(prepare):
    image = spotted()
    fine = np.kron(image * np.uint16(257), np.ones((2, 2), np.uint16))
    given = [mg.Micrograph(i).with_pixel_size(s) for i, s in ((image, 1), (image, 1), (fine, 0.5))]
    model, lessons = prepare(given, [painted(image), painted(image), painted(fine // 257)])
    assert model.pixel_size == 1
    np.testing.assert_allclose(lessons[2].patch.pixels[..., 0], image, rtol=1e-5)
    assert (whole(lessons[2]) == whole(lessons[0])).all()


def test_any_channels_in_any_layout_give_the_same_model(prepare):
    stack, labels = spotted((5, 60, 70)), painted(spotted((60, 70)))
    layouts = [stack, np.moveaxis(stack, 0, -1), mg.Micrograph(stack, "CYX")]
    models = [prepare(image, labels)[0] for image in layouts]
    assert models[0].channels == 5
    for model, image in zip(models, layouts, strict=True):
        assert_same(model, models[0])
        found, first = (np.asarray(mg.classify_pixels(i, model).labels) for i in (image, stack))
        assert_same(found, first)


def test_a_colour_picture_that_happens_to_be_grey_stays_colour(prepare):
    colour, grey = np.moveaxis(spotted((3, 60, 70)), 0, -1), np.dstack([spotted((60, 70))] * 3)
    model, _ = prepare([grey, colour], [painted(grey[..., 0])] * 2)
    assert model.channels == 3
    assert mg.classify_pixels(grey, model).labels.shape == (60, 70)


IMAGE, LABELS, BOX = spotted(), painted(spotted()), shapely.box(5, 5, 20, 20)


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (([IMAGE, IMAGE], [LABELS]), {}, "2 images and 1 sets"),
        (([], []), {}, "at least one image"),
        (([IMAGE, IMAGE], [LABELS, LABELS[1:]]), {}, "Image 2: .* pixels"),
        (([IMAGE, np.dstack([IMAGE, IMAGE, LABELS])], [LABELS] * 2), {}, "same channels"),
        ((IMAGE, 0 * LABELS), {}, "No object is labelled"),
        ((IMAGE * np.nan, LABELS), {}, "No object is labelled"),
        ((IMAGE, polygons()), {}, "No object is labelled"),
        ((IMAGE, polygons(("a", shapely.box(900, 900, 910, 910)))), {}, "No object is labelled"),
        ((IMAGE, IMAGE), {}, "not one per object"),
        ((IMAGE, -LABELS.astype(int)), {}, "negative"),
        ((IMAGE, polygons(("a", BOX), (None, BOX))), {}, "Polygon 2 has no class"),
        ((IMAGE, polygons((1.5, BOX))), {}, "whole number"),
        ((IMAGE, polygons(("a", BOX))), {"outside": "unlabelled"}, "Only one class"),
        ((IMAGE, LABELS, "model.npz"), {}, "not a str"),
    ],
)
def test_bad_input_is_refused(data, settings, message):
    with pytest.raises(mg.InputError, match=message):
        mg.train_pixel_classifier(*data, **settings)


def test_a_diverged_training_gives_no_model(pore_model):
    wild = replace(pore_model, weights=pore_model.weights * np.float32(1e30))
    with pytest.raises(mg.InputError, match="diverged"):
        mg.train_pixel_classifier(IMAGE, LABELS == 7, wild, steps=2)
