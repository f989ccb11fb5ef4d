import jax
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from napari_micrograph.cnn import descent, layouts, networks
from napari_micrograph.cnn.loss import loss_of
from napari_micrograph.cnn.targets import IGNORED, PRESUMED


def random_weights(network, channels, classes):
    layout, random = layouts.layers(network, channels, classes), np.random.default_rng(0)
    flat = layouts.packed(layout, layouts.initial_weights(layout, random))
    return layouts.unpacked(layout, flat + random.normal(0, 0.02, flat.shape).astype(np.float32))


def one_window(weights, window):
    """The published net in plain NumPy."""

    def convolve(name, values, side):
        matrix, biases = weights[name]
        patches = sliding_window_view(values, (side, side), (0, 1)).transpose(0, 1, 3, 4, 2)
        return patches.reshape(*patches.shape[:2], -1) @ matrix + biases

    for name in ("first", "second"):
        window = convolve(name, window, 5).clip(0)
        window = np.max([window[y::2, x::2] for y in (0, 1) for x in (0, 1)], axis=0)
    return convolve("scores", convolve("dense", window, 2).clip(0), 1)[0, 0]


def test_the_dense_published_net_equals_the_sliding_window():
    weights = random_weights("published", 2, 3)
    image = np.random.default_rng(1).normal(size=(23, 30, 2)).astype(np.float32)
    padded = np.pad(image, ((10, 9), (10, 9), (0, 0)))
    windows = np.array([padded[y : y + 20, x : x + 20] for y, x in np.ndindex(23, 30)])
    expected = np.array([one_window(weights, window) for window in windows])
    for network, given in (
        (networks.published, windows),
        (networks.published_densely, image[None]),
    ):
        scores = jax.jit(network)(weights, given)
        np.testing.assert_allclose(scores.reshape(-1, 3), expected, atol=1e-4)


def test_the_published_net_has_about_ten_thousand_parameters():
    assert layouts.weight_count(layouts.layers("published", 1, 2)) == pytest.approx(10_000, 0.05)


def test_the_unet_sees_no_farther_than_its_halo():
    weights, reach = random_weights("unet", 1, 2), layouts.REACH["unet"]
    image = np.random.default_rng(0).normal(size=(1, 128, 256, 1)).astype(np.float32)
    before = networks.probabilities("unet", weights, image)
    farthest = 0
    for column in range(120, 120 + layouts.COARSEST):
        changed = image.copy()
        changed[0, :, column] += 20
        differs = np.any(networks.probabilities("unet", weights, changed) != before, axis=(0, 1, 3))
        farthest = max(farthest, np.abs(np.flatnonzero(differs) - column).max())
    assert reach - layouts.COARSEST < farthest <= reach - layouts.NEARBY // 2


def test_orthogonalising_keeps_the_singular_vectors_and_evens_out_their_values():
    random = np.random.default_rng(0)
    matrices = [random.normal(size=shape).astype(np.float32) for shape in ((40, 6), (3, 9))]
    for matrix, result in zip(matrices, jax.jit(descent.orthogonalised)(matrices), strict=True):
        left, _, right = np.linalg.svd(matrix, full_matrices=False)
        core = left.T @ np.asarray(result) @ right.T
        np.testing.assert_allclose(core, np.diag(core.diagonal()), atol=1e-3)
        np.testing.assert_allclose(core.diagonal(), 0.92, atol=0.25)


def test_the_presumption_spares_an_object_but_not_a_speck():
    scores = np.zeros((1, 40, 40, 2), np.float32) + np.float32([1, 0])
    scores[0, 5:12, 5:12, 1] = scores[0, 30, 30, 1] = 3
    targets = np.full((1, 40, 40), PRESUMED)
    targets[0, 0, -1] = IGNORED
    pull = np.asarray(jax.jit(jax.grad(loss_of))(scores, targets, 10))[0, ..., 1]
    assert not pull[3:14, 3:14].any() and not pull[0, -1]
    assert pull[30, 30] > pull[30, 5] > 0
