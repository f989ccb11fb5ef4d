"""How wrong a batch's scores are, in JAX."""

from functools import reduce

import jax.numpy as jnp
from jax import Array, lax

from napari_micrograph.cnn.layouts import NEARBY
from napari_micrograph.cnn.targets import PRESUMED

_PRESUMED_WEIGHT = 4.0


def loss_of(scores: Array, targets: Array, least_area: float) -> Array:
    # A plane per class: XLA's softmax along a short axis would take a fifth of the whole step.
    planes = jnp.moveaxis(scores, -1, 0)
    planes = planes - lax.stop_gradient(reduce(jnp.maximum, jnp.unstack(planes)))
    heights = jnp.exp(planes)
    total = reduce(jnp.add, jnp.unstack(heights))
    logs = planes - jnp.log(total)
    labelled = _labelled_loss(heights / total, logs, targets)
    return labelled + _presumed_loss(logs[0], targets, least_area)


def _labelled_loss(shares: Array, logs: Array, targets: Array) -> Array:
    """Cross-entropy, and the Dice loss, in which a rare class counts as much as a common one."""
    true = targets == jnp.arange(len(logs))[:, None, None, None]
    both = jnp.where(true, shares, 0).sum(axis=(1, 2, 3))
    either = jnp.where(targets >= 0, shares + true, 0).sum(axis=(1, 2, 3))
    entropy = -jnp.where(true, logs, 0).sum() / jnp.maximum((targets >= 0).sum(), 1)
    return entropy + 1 - ((2 * both + 1) / (either + 1)).mean()


def _presumed_loss(background_logs: Array, targets: Array, least_area: float) -> Array:
    """Pulls the area outside the labels towards background, but for objects that the net finds.

    The loss is a mean over all of that area, so an unmarked object's pixel weighs little.
    """
    found = (lax.stop_gradient(background_logs) < jnp.log(0.5)).astype(jnp.float32)
    near_object = _nearby_sum(1.0 * (_nearby_sum(found) >= least_area)) > 0
    presumed = targets == PRESUMED
    pulled = presumed & ~near_object
    return -_PRESUMED_WEIGHT * (background_logs * pulled).sum() / jnp.maximum(presumed.sum(), 1)


def _nearby_sum(planes: Array) -> Array:
    """Sums over squares, as products with a band matrix, which is far quicker than a window."""
    places = jnp.arange(planes.shape[-1])
    band = (jnp.abs(places[:, None] - places) <= NEARBY // 2).astype(planes.dtype)
    return band @ planes @ band
