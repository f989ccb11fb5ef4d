"""The two networks, in JAX. Images are batches of (rows, columns, channels), NaN where unknown."""

from functools import partial
from math import isqrt

import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.nn import relu
from llvmlite.binding import get_host_cpu_name
from platformdirs import user_cache_path

from napari_micrograph.cnn.layouts import WIDTHS, WINDOW, Weights

_CONTRAST_RADII, _CONTRAST_GAIN = (3, 16), 5

# Without a cache, every process compiles for seconds. Machines may share a home folder.
if jax.config.values["jax_compilation_cache_dir"] is None:
    _cache = user_cache_path("napari-micrograph") / f"jax-{get_host_cpu_name()}"
    jax.config.update("jax_compilation_cache_dir", str(_cache))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


@partial(jax.jit, static_argnums=0)
def probabilities(network: str, weights: Weights, images: Array) -> Array:
    """Each class's probability at each pixel. The sides must be multiples of `COARSEST`."""
    return jax.nn.softmax((unet if network == "unet" else published_densely)(weights, images))


def unet(weights: Weights, images: Array) -> Array:
    """A residual U-Net that takes 2 × 2 pixels as one, since thin layers are slow on a CPU.

    Unknown areas are zeroed after each layer, so that they act like the image's border.
    """

    def layer(name: str, features: Array) -> Array:
        return _convolve(weights[name], features, "SAME")

    def refined(name: str, features: Array, known: Array) -> Array:
        return (features + relu(layer(name, features))) * known

    pixels, known = _known_cells(images)
    inputs = jnp.concatenate([pixels, *_contrasts(pixels, known)], axis=-1) * known
    features, skipped = relu(layer("stem", inputs)) * known, []
    for level in range(len(WIDTHS) - 1):
        skipped.append((features, known))
        known = _folded(known).max(axis=-1, keepdims=True)
        features = layer(f"down{level}", _folded(features)) * known
        features = refined(f"encode{level}", features, known)
    features = refined("bottom", features, known)
    for level, (finer, known) in reversed(list(enumerate(skipped))):
        features = (finer + _unfolded(layer(f"up{level}", features))) * known
        features = refined(f"decode{level}", features, known)
    detail = relu(layer("detail", jnp.concatenate([features, pixels], axis=-1)))
    return _unfolded(layer("scores", detail))


def published(weights: Weights, windows: Array) -> Array:
    """Bosse's net: scores for the central pixel of each 20 × 20 window."""
    features = jnp.nan_to_num(windows)
    for name in ("first", "second"):
        features = relu(_convolve(weights[name], features, "VALID"))
        count, rows, columns, _ = features.shape
        features = features.reshape(count, rows // 2, 2, columns // 2, 2, -1).max(axis=(2, 4))
    features = relu(_convolve(weights["dense"], features, "VALID"))
    return _convolve(weights["scores"], features, "VALID")


def published_densely(weights: Weights, images: Array) -> Array:
    """The same for every window at once: pooling keeps all positions, and later layers skip."""
    margin = (WINDOW // 2, WINDOW // 2 - 1)
    features = jnp.pad(jnp.nan_to_num(images), ((0, 0), margin, margin, (0, 0)))
    for name, gap in (("first", 1), ("second", 2)):
        features = relu(_convolve(weights[name], features, "VALID", gap))
        features = jnp.maximum(features[:, gap:], features[:, :-gap])
        features = jnp.maximum(features[:, :, gap:], features[:, :, :-gap])
    features = relu(_convolve(weights["dense"], features, "VALID", 4))
    return _convolve(weights["scores"], features, "VALID")


def _convolve(layer: tuple, features: Array, padding: str, gap: int = 1) -> Array:
    matrix, biases = layer
    side = isqrt(len(matrix) // features.shape[-1])
    if side == 1:
        return features @ matrix + biases
    return biases + lax.conv_general_dilated(
        features,
        matrix.reshape(side, side, features.shape[-1], -1),
        window_strides=(1, 1),
        padding=padding,
        rhs_dilation=(gap, gap),
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
    )


def _known_cells(images: Array) -> tuple[Array, Array]:
    """The folded pixels, gaps filled from their own 2 × 2 cell, and which cells hold any pixel."""
    cells = _folded(images)
    cells = cells.reshape(*cells.shape[:3], 4, -1)
    known = ~jnp.isnan(cells)
    count = known.sum(axis=3, keepdims=True)
    mean = jnp.where(known, cells, 0).sum(axis=3, keepdims=True) / jnp.maximum(count, 1)
    filled = jnp.where(known, cells, mean).reshape(*cells.shape[:3], -1)
    return filled, (count[..., 0] > 0).astype(images.dtype)


def _contrasts(pixels: Array, known: Array) -> list[Array]:
    """Each pixel against its near surroundings, and those against the wider ones.

    Faint differences are amplified and strong ones level off, which spares the net many steps.
    """
    cells = jnp.concatenate([sum(jnp.split(pixels, 4, axis=-1)) / 4, known], axis=-1)
    near, far = (_known_mean(cells, radius) for radius in _CONTRAST_RADII)
    differences = (_CONTRAST_GAIN * d for d in (pixels - jnp.tile(near, 4), near - far))
    return [2 * d / (1 + jnp.abs(d)) for d in differences]


def _known_mean(cells: Array, radius: int) -> Array:
    """The mean over a square, of values whose last channel is their weight."""
    for window in ((1, 2 * radius + 1, 1, 1), (1, 1, 2 * radius + 1, 1)):
        cells = lax.reduce_window(cells, 0.0, lax.add, window, (1, 1, 1, 1), "SAME")
    return cells[..., :-1] / jnp.maximum(cells[..., -1:], 1)


def _folded(features: Array) -> Array:
    """Half the rows and columns, with four times the channels."""
    count, rows, columns, _ = features.shape
    cells = features.reshape(count, rows // 2, 2, columns // 2, -1).swapaxes(2, 3)
    return cells.reshape(count, rows // 2, columns // 2, -1)


def _unfolded(features: Array) -> Array:
    count, rows, columns, _ = features.shape
    cells = features.reshape(count, rows, columns, 2, -1).swapaxes(2, 3)
    return cells.reshape(count, 2 * rows, 2 * columns, -1)
