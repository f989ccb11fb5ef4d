"""Awkward images, labels and settings, over every method that they apply to."""

from functools import cache

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from cases import all_cases
from helpers import assert_same, spotted

import napari_micrograph as mg
from napari_micrograph.core import Role
from napari_micrograph.core.roles import IMAGE_ROLES

# Each method's default case, or else its first.
CASES = {c.method.name: c for c in sorted(all_cases(), key=lambda c: bool(c.settings))[::-1]}
LABEL_ROLES = (Role.LABELS, Role.MASK, Role.CLUSTERS)


def cases(is_wanted=lambda method: True):
    names = sorted(name for name, case in CASES.items() if is_wanted(case.method))
    return pytest.mark.parametrize("name", names)


def takes(*roles):
    return lambda method: any(i.role in roles and i.required for i in method.inputs)


def adapts_to_its_image(method):
    """It learns what it needs to mark an image from the image itself."""
    has_model = takes(Role.MODEL)(method) or method.main_role is Role.MODEL
    is_marker = method.main_role is Role.LABELS or method.name in ("agent_marks", "run_automaton")
    return method.inputs[0].role in IMAGE_ROLES and is_marker and not has_model


def call(name, convert, roles=(*IMAGE_ROLES, *LABEL_ROLES), **settings):
    """The first output that is no model, with the rasters of these roles converted."""
    case = CASES[name]
    inputs = [
        convert(data) if argument.role in roles and isinstance(data, np.ndarray) else data
        for argument, data in zip(case.method.inputs, case.inputs(), strict=False)
    ]
    outputs = case.method.outputs(case.method(*inputs, **(case.settings or {}) | settings))
    return next((output.value for output in outputs if output.role is not Role.MODEL), None)


@cache
def usual(name):
    return call(name, np.asarray)


def with_hot_pixels(image):
    image = image.astype(np.uint16)
    image[50, 50] = image[20, 100:102] = 65535
    return image


RANGES = {
    "hot pixels": with_hot_pixels,
    "negative": lambda image: image.astype(np.float32) - 1000,
    "all of int32": lambda image: (image.astype(np.int32) - 128) * 2**24,
    "an offset": lambda image: image + np.uint16(32768),
    "near 1e-25": lambda image: image * np.float32(1e-27),
    "near 1e30": lambda image: image * np.float32(1e28),
}


@cases(adapts_to_its_image)
@pytest.mark.parametrize("kind", RANGES)
def test_marks_do_not_depend_on_the_values_size_or_on_hot_pixels(name, kind):
    # Sauvola's level is a share of the brightness, so by definition it moves with an offset.
    settings = {"method": "otsu"} if name == "adaptive_threshold" else {}
    expected = call(name, np.asarray, **settings) if settings else usual(name)
    result = call(name, RANGES[kind], IMAGE_ROLES, **settings)
    same = result == expected if expected.max() < 8 else (result > 0) == (expected > 0)
    assert same.mean() > 0.95


@pytest.mark.parametrize("name", ["sobel", "gaussian", "top_hat", "local_contrast", "convolve"])
@pytest.mark.parametrize("scale", [2.0**-90, 2.0**90])
def test_filters_scale_with_their_image(name, scale):
    assert_same(call(name, lambda image: image * np.float32(scale)) / scale, usual(name))


@cases(adapts_to_its_image)
def test_an_offset_beyond_single_precision_works_or_is_refused(name):
    settings = {"method": "otsu"} if name == "adaptive_threshold" else {}
    try:
        result = call(name, lambda image: image + 1e10, IMAGE_ROLES, **settings)
    except mg.InputError as error:
        assert "Subtract that offset" in str(error)
    else:
        assert ((result > 0) == (call(name, np.asarray, **settings) > 0)).mean() > 0.95


@pytest.mark.parametrize("name", ["gaussian", "threshold", "canny", "segment_blobs", "top_hat"])
def test_values_beyond_float32_are_refused(name):
    with pytest.raises(mg.InputError, match="between 1e-38 and 1e38"):
        call(name, lambda image: image * 1e300)


def test_single_bright_pixels_are_found_where_there_is_nothing_else():
    image = np.random.default_rng(0).normal(100, 3, (97, 131))
    image[[10, 50, 80], [20, 60, 100]] = 5000
    np.testing.assert_array_equal(mg.threshold(image), image > 1000)


def test_a_rare_bright_object_is_no_hot_pixel():
    image = np.tile(np.arange(200.0), (200, 1))
    image[50:54, 50:54] = 50_000
    np.testing.assert_array_equal(mg.threshold(image), image > 1000)


@cases(takes(*IMAGE_ROLES))
def test_masked_pixels_are_missing_also_where_they_fill_a_chunk(name):
    hidden = np.zeros((97, 131), bool)
    hidden[60:, :64] = True

    def lazy_with_nan(image):
        return da.from_array(np.where(hidden, np.float32(np.nan), image), (60, 64))

    masked = call(name, lambda image: np.ma.array(image, mask=hidden), IMAGE_ROLES)
    assert_same(call(name, lazy_with_nan, IMAGE_ROLES), masked)


@cases(takes(*IMAGE_ROLES, *LABEL_ROLES))
@pytest.mark.parametrize("axis", [0, -1], ids=["one plane", "one channel"])
def test_an_axis_of_length_one_changes_nothing(name, axis):
    result, expected = call(name, lambda data: np.expand_dims(data, axis)), usual(name)
    if isinstance(expected, pd.DataFrame):
        assert_same(result[expected.columns], expected)
    elif expected is not None:
        # Samples are drawn by position, so they may differ.
        assert np.isclose(result.reshape(expected.shape), expected, equal_nan=True).mean() > 0.99


@cases(lambda method: method.inputs[0].role in IMAGE_ROLES and len(method.inputs) == 1)
def test_a_last_axis_of_three_or_four_is_colour_and_a_first_is_planes(name):
    planes = np.stack([spotted((40, 48), seed) for seed in range(4)])
    case = CASES[name]
    stack, colour, with_alpha = (
        next(o.value for o in case.method.outputs(case.call(data)) if o.role is not Role.MODEL)
        for data in (planes[:3], np.dstack(planes[:3]), np.dstack(planes))
    )
    assert_same(with_alpha, colour)
    assert stack.shape == (3, 40, 48) and colour.shape[:2] == (40, 48)


@cases(takes(*IMAGE_ROLES, *LABEL_ROLES))
def test_one_pixel_gives_a_result_or_a_message(name):
    try:
        result = call(name, lambda data: data[:1, :1])
    except mg.InputError as error:
        assert str(error).endswith(".")
    else:
        assert not isinstance(result, np.ndarray) or result.shape == (1, 1)


@cases(takes(*IMAGE_ROLES, *LABEL_ROLES))
def test_results_keep_the_calibration_and_tables_name_the_frame(name):
    size = {"Y": 0.2, "X": 0.2}
    result = call(name, lambda data: mg.Micrograph(np.stack([data, data]), "TYX", size))
    if name == "score_labels":  # it pools the frames
        assert len(result) == len(usual(name))
    elif isinstance(result, pd.DataFrame):
        assert result.empty or result["frame"].value_counts().tolist() == [len(result) // 2] * 2
    elif result is not None:
        assert (result.pixel_size, result.sizes) == (size, {"T": 2, "Y": 97, "X": 131})


@cases(takes(*LABEL_ROLES))
@pytest.mark.parametrize("dtype", ["f2", "f8", "i8", "u8"])
def test_the_type_of_labels_plays_no_part(name, dtype):
    result, expected = call(name, lambda labels: labels.astype(dtype), LABEL_ROLES), usual(name)
    assert_same(result.astype(expected.dtype) if hasattr(result, "dtype") else result, expected)


@pytest.mark.parametrize("name", ["measure_objects", "hulls"])
def test_huge_ids_stay_apart(name):
    table = call(name, lambda ids: np.where(ids, ids + np.int64(2**62), 0), LABEL_ROLES)
    ids = "label" if "label" in table else "cluster"
    assert_same(table.assign(**{ids: table[ids] - 2**62}), usual(name))


@cases(takes(Role.LABELS, Role.CLUSTERS))
@pytest.mark.parametrize("factor", [0.37, 1e30])
def test_labels_that_are_no_ids_are_refused(name, factor):
    with pytest.raises(mg.InputError, match="whole numbers"):
        call(name, lambda labels: labels * factor, (Role.LABELS, Role.CLUSTERS))


@cases(lambda m: takes(*LABEL_ROLES)(m) and any(i.role in IMAGE_ROLES for i in m.inputs))
def test_inputs_of_different_sizes_are_refused_with_both_sizes(name):
    with pytest.raises(mg.InputError, match=r"(?=.*94)(?=.*97)"):
        call(name, lambda labels: labels[:-3], LABEL_ROLES)


class Endless:
    """A stored image of 100,000² pixels that counts what is read of it."""

    shape, chunks, ndim = (100_000, 100_000), (256, 256), 2

    def __init__(self, pattern):
        self.pattern, self.dtype, self.pixels_read = pattern, pattern.dtype, 0

    def __getitem__(self, index):
        rows, columns = (
            np.arange(*cut.indices(100_000)) % n
            for cut, n in zip(index, self.pattern.shape, strict=True)
        )
        self.pixels_read += len(rows) * len(columns)
        assert self.pixels_read < 2**28
        return self.pattern[rows][:, columns]


def maps_one_raster(method):
    """Apart from a model, that is all it needs."""
    first, *others = (i.role for i in method.inputs if i.required)
    is_raster = {first, method.main_role} <= {*IMAGE_ROLES, Role.MASK, Role.LABELS}
    return is_raster and set(others) <= {Role.MODEL}


@cases(maps_one_raster)
def test_a_huge_image_is_not_read_when_the_settings_are_given(name):
    case = CASES[name]
    first, *others = case.inputs()
    run, huge = case.method.run(first, *others, **case.settings or {}), Endless(first)
    result = case.method.outputs(case.method(huge, *others, **run.settings | run.estimates))[0]
    assert isinstance(result.value, da.Array) and result.value.shape == huge.shape
    # These two find classes in a sample, which no setting can replace.
    assert not huge.pixels_read or name in ("cluster_blocks", "cut_cluster_classify")


@cases()
def test_settings_beyond_the_range_of_our_numbers_are_refused(name):
    method = CASES[name].method
    for setting in method.settings:
        for value in {int: [2**70], float: [1e300, 1e-300, np.nan]}.get(setting.type, []):
            with pytest.raises(mg.InputError, match=f"{setting.name}=.* should"):
                method.check({setting.name: value})


@pytest.mark.parametrize(
    ("name", "settings", "limit"),
    [
        ("frangi", {"sigmas": [100] * 1000}, "32"),
        ("cluster_blocks", {"block": 512, "step": 1}, "1/64"),
        ("run_automaton", {"radius": 15, "steps": 10_000}, "312 steps"),
        ("adaptive_threshold", {"method": "mixture", "mode": "tiled", "window": 3}, "least 15"),
    ],
)
def test_settings_that_would_take_hours_together_are_refused(name, settings, limit):
    with pytest.raises(mg.InputError, match=limit):
        call(name, np.asarray, **settings)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        ([np.ones((97, 131)), np.ones((90, 131))], "neither a stack nor a pyramid"),
        ([np.ones((8, 8)), np.ones((8, 8)), np.ones((16, 16))], "neither a stack nor a pyramid"),
        ([[1, 2], [3]], "neither a stack nor a pyramid"),
        (da.ones((8, 8))[da.ones(8) > 0], "compute_chunk_sizes"),
    ],
)
def test_what_is_no_image_is_named(image, cause):
    with pytest.raises(mg.InputError, match=cause):
        mg.sobel(image)


def test_long_doubles_and_lazy_masked_arrays_are_images():
    masked = np.ma.masked_greater(spotted(), 180)
    assert_same(mg.sobel(da.from_array(masked, 50)), mg.sobel(masked))
    assert np.isnan(mg.sobel(masked)[masked.mask]).all()
    assert_same(mg.sobel(spotted().astype(np.longdouble)), mg.sobel(spotted()))


def test_ids_that_would_wrap_around_are_refused():
    with pytest.raises(mg.InputError, match=r"under 2\*\*63"):
        mg.measure_objects(np.full((4, 4), 2**63, np.uint64))


@pytest.mark.parametrize(
    "points", [[["a", "b"]], [[1, 2], [3]], np.ma.masked_less([[0, 1], [2, 3]], 1), pd.DataFrame()]
)
def test_what_are_no_points_is_named(points):
    with pytest.raises(mg.InputError, match=r"(?i)point"):
        mg.dbscan(points)


def test_empty_tables_give_empty_results():
    clustered = mg.dbscan({"x": [], "y": []})
    outlines = mg.hulls(clustered)
    assert clustered.empty and outlines.empty
    assert not mg.fill_outlines(outlines, spotted()).any()
    assert not mg.grow_shapes(spotted(), outlines).any()
    assert not mg.agent_marks(spotted(), clustered).marks.any()
