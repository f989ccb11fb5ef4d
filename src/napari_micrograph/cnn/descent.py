"""One step of gradient descent, in JAX.

The weights travel as one vector, since each array that is updated apart adds to the compile time.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax

from napari_micrograph.cnn.layouts import Weights, layers, unpacked
from napari_micrograph.cnn.loss import loss_of
from napari_micrograph.cnn.networks import published, unet

_MOMENTUM = optax.chain(optax.clip_by_global_norm(1.0), optax.trace(0.9, nesterov=True))
_ADAM = optax.chain(optax.clip_by_global_norm(1.0), optax.scale_by_adam(b2=0.99), optax.scale(0.3))


class State(NamedTuple):
    weights: Array
    averaged: Array  # over the latest steps, so that a model that is stopped early is steady
    momentum: Any
    adam: Any


class Pace(NamedTuple):
    rate: float
    averaging: float  # the share of the new weights in the average
    least_area: float  # of the unlabelled objects that are not taught as background


@jax.jit
def first_state(weights: Array) -> State:
    return State(weights, weights, _MOMENTUM.init(weights), _ADAM.init(weights))


@partial(jax.jit, static_argnums=(0, 1), compiler_options={"xla_backend_optimization_level": 1})
def step(
    network: str,
    classes: int,
    state: State,
    batch: tuple[Array, Array],
    pace: Pace,
) -> tuple[State, Array]:
    """The next state, and this batch's loss. Matrices follow Muon, and biases Adam."""
    images, targets = batch
    layout = layers(network, images.shape[-1], classes)

    def batch_loss(weights: Weights) -> Array:
        scores = (unet if network == "unet" else published)(weights, images)
        return loss_of(scores, targets, pace.least_area)

    def joined(weights: Any) -> Array:
        return jnp.concatenate([part.ravel() for name in layout for part in weights[name]])

    loss, gradients = jax.value_and_grad(batch_loss)(unpacked(layout, state.weights))
    # Without the barrier, XLA compiles a copy of the joining into each place that uses it.
    gradient = lax.optimization_barrier(joined(gradients))
    smoothed, momentum = _MOMENTUM.update(gradient, state.momentum)
    scaled, adam = _ADAM.update(gradient, state.adam)
    matrices = orthogonalised([matrix for matrix, _ in unpacked(layout, smoothed).values()])
    biases = [bias for _, bias in unpacked(layout, scaled).values()]
    change = joined(dict(zip(layout, zip(matrices, biases, strict=True), strict=True)))
    weights = state.weights - pace.rate * change
    averaged = optax.incremental_update(weights, state.averaged, pace.averaging)
    return State(weights, averaged, momentum, adam), loss


def orthogonalised(matrices: list[Any]) -> list[Array]:
    """Muon's update: each matrix with its singular values brought near 1 by Newton-Schulz steps.

    The steps run on all the small Gram matrices at once. optax's Muon takes one matrix at a time,
    and would treble the compile time.
    """
    wide = [matrix if len(matrix) < matrix.shape[1] else matrix.T for matrix in matrices]
    size = max(map(len, wide))
    grams = jnp.stack([jnp.pad(matrix @ matrix.T, (0, size - len(matrix))) for matrix in wide])
    squared_norms = jnp.trace(grams, axis1=1, axis2=2)[:, None, None] + 1e-20
    identity = jnp.eye(size)

    def improve(_: int, pair: tuple[Array, Array]) -> tuple[Array, Array]:
        gram, product = pair
        factor = 3.4445 * identity - 4.775 * gram + 2.0315 * gram @ gram
        return factor @ gram @ factor, factor @ product

    start = grams / squared_norms, identity * lax.rsqrt(squared_norms)
    _, products = lax.fori_loop(0, 5, improve, start)
    results = [p[: len(m), : len(m)] @ m for p, m in zip(products, wide, strict=True)]
    return [r if len(m) < m.shape[1] else r.T for r, m in zip(results, matrices, strict=True)]
