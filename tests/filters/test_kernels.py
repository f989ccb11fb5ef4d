import dask.array as da
import numpy as np
import pytest
from helpers import disc, spotted
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from scipy import ndimage
from skimage import feature, filters

import napari_micrograph as mg
from napari_micrograph.chunks.hysteresis import hysteresis
from napari_micrograph.filters.kernels import PRESETS, kernel_weights

shapes = array_shapes(min_dims=2, max_dims=2, max_side=13)
seeds = st.integers(0, 999)


@given(shapes, shapes, st.integers(1, 3), seeds)
def test_convolve_follows_its_formula(shape, kernel_shape, iterations, seed):
    random = np.random.default_rng(seed)
    image = expected = random.integers(0, 256, shape, np.uint8)
    kernel = random.normal(size=kernel_shape) / np.prod(kernel_shape)
    a, b = np.array(kernel_shape) // 2
    for _ in range(iterations):
        padded = np.pad(expected, 13, "symmetric")
        expected = sum(
            weight * padded[13 - i + a :, 13 - j + b :][: shape[0], : shape[1]]
            for (i, j), weight in np.ndenumerate(kernel)
        )
    result = mg.convolve(image, kernel=kernel, iterations=iterations)
    np.testing.assert_allclose(result, expected, atol=1e-3)


@pytest.mark.parametrize("text", ["1 -2; .5 1/4", "1, −2\n0.5, 2.5e-1\n", "[[1, -2], [.5, .25]]"])
def test_a_kernel_can_be_typed(text):
    assert kernel_weights(text).tolist() == [[1, -2], [0.5, 0.25]]


@pytest.mark.parametrize("kernel", ["1 2; 3", "blur", "", "1/0", [[np.nan]], np.ones((2, 2, 2))])
def test_a_bad_kernel_is_explained(kernel):
    with pytest.raises(mg.InputError, match="rows of equally many numbers"):
        mg.convolve(spotted(), kernel=kernel)


def test_presets_keep_or_cancel_brightness_and_give_sobel():
    assert {round(kernel_weights(name).sum(), 9) for name in PRESETS} == {0, 1}
    gx, gy = (mg.convolve(spotted(), kernel=name) for name in ("sobel_x", "sobel_y"))
    np.testing.assert_allclose(np.hypot(gx, gy), mg.sobel(spotted()), rtol=1e-5)


def test_a_mean_leaves_out_missing_pixels_and_a_gradient_does_not_guess():
    image = np.array([[3, 6, np.nan, 9, 9, 9]])
    mean = mg.convolve(image, kernel="1 1 1", normalise=True)
    np.testing.assert_allclose(mean, [[4, 4.5, np.nan, 9, 9, 9]], rtol=1e-6)
    np.testing.assert_array_equal(mg.convolve(image, kernel="1 0 -1"), [[3, *[np.nan] * 3, 0, 0]])


@given(shapes, st.sampled_from(["u1", "u2", "i4", "f4", "f8", "?"]), st.integers(1, 6), seeds)
def test_median_matches_sorting_each_window(shape, dtype, radius, seed):
    random = np.random.default_rng(seed)
    image = random.integers(0, 2 if dtype == "?" else 200, shape).astype(dtype)
    if dtype[0] == "f" and seed % 2:
        image[random.random(shape) < 0.4] = np.nan
    expected, padded = image.copy(), np.pad(image, radius, "symmetric")
    for y, x in np.argwhere(np.isfinite(image)):
        window = padded[y : y + 2 * radius + 1, x : x + 2 * radius + 1]
        values = np.sort(window[np.isfinite(window)])
        expected[y, x] = values[(len(values) - 1) // 2]
    np.testing.assert_array_equal(mg.median(image, radius=radius), expected, strict=True)


def test_median_filters_colours_apart_and_across_its_patches():
    image = np.random.default_rng(0).integers(0, 4096, (100, 110, 3), np.uint16)
    expected = ndimage.median_filter(image, (7, 7, 1))
    np.testing.assert_array_equal(mg.median(image, radius=3), expected)


@pytest.mark.parametrize("seed", range(3))
def test_canny_matches_scikit_image(seed):
    image = spotted(seed=seed).astype(float)
    expected = feature.canny(image, 2, 20, 120, mode="reflect")
    result = mg.canny(image, sigma=2, low=20, high=120)
    assert (result != expected)[4:-4, 4:-4].sum() <= 0.005 * expected.sum()


@pytest.mark.parametrize(("seed", "side"), list(enumerate([3, 8, 9, 14, 20, 29])))
def test_hysteresis_reaches_across_chunks(seed, side):
    grades = np.random.default_rng(seed).choice(3, (12, 30), p=(0.6, 0.39, 0.01)).astype(np.uint8)
    expected = ndimage.binary_propagation(grades == 2, np.ones((3, 3)), grades > 0)
    result = hysteresis(mg.Micrograph(da.from_array(grades, (6, side))))
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("noise", [0, 10])
def test_estimated_thresholds_give_one_thin_ring(noise):
    image = 50.0 * disc(20, side=200) + np.random.default_rng(0).normal(0, noise, (200, 200))
    edges = mg.canny(image)
    assert np.abs(np.hypot(*(np.argwhere(edges) - 100).T) - 20).max() < 3
    assert mg.label_objects(edges).max() == 1 and 110 < edges.sum() < 180


def test_canny_finds_nothing_in_noise_or_at_the_rim_of_a_region():
    noise = np.random.default_rng(0).normal(1000, 5, (200, 200))
    assert not mg.canny(np.where(disc(80, side=200), noise, np.nan)).any()


def test_frangi_matches_the_paper():
    image, expected = spotted().astype(float), 0
    for sigma in (1.5, 3):
        yy, xy, xx = (
            sigma**2 * ndimage.gaussian_filter(image, sigma, order, truncate=8)
            for order in ((2, 0), (1, 1), (0, 2))
        )
        values = np.linalg.eigvalsh(np.moveaxis([[yy, xy], [xy, xx]], (0, 1), (2, 3)))
        small, large = np.take_along_axis(values, np.abs(values).argsort(), -1).transpose(2, 0, 1)
        score = np.exp(-2 * (small / large) ** 2) * (1 - np.exp(-(small**2 + large**2) / 800))
        expected = np.maximum(expected, score * (large < 0))
    result = mg.frangi(image, sigmas=(1.5, 3), ridges="bright", gamma=20)
    assert np.quantile(np.abs(result - expected), 0.999) < 0.02


def test_frangi_at_one_scale_is_scikit_images():
    image = spotted().astype(float)
    result = mg.frangi(image, sigmas=2, ridges="dark", gamma=4 * 5)  # ours is scaled by sigma²
    assert np.abs(result - filters.frangi(image, [2], gamma=5))[9:-9, 9:-9].mean() < 0.002


@pytest.mark.parametrize(("sign", "kind"), [(1, "bright"), (-1, "dark")])
def test_frangi_tells_the_kind_of_ridge_and_prefers_lines_to_blobs(sign, kind):
    shapes = disc(3, centre=(20, 20), side=80).astype(float)
    shapes[50:53] = 1
    run = mg.frangi.run(100 + sign * 50 * shapes)
    assert run.estimates["ridges"] == kind
    assert run.result[51].min() > 3 * run.result[20, 20]
    assert mg.frangi(np.full((30, 30), 60_000, np.uint16)).max() < 0.01
