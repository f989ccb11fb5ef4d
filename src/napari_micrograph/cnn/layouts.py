"""The sizes of the networks' layers. They are part of the saved format, and need no JAX."""

from itertools import pairwise
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

Network: TypeAlias = Literal["unet", "published"]
Weights: TypeAlias = dict[str, tuple[np.ndarray, np.ndarray]]  # per layer: a matrix and its biases

WIDTHS = (16, 32, 48, 64)  # the U-Net's filters at 1/2, 1/4, 1/8 and 1/16 of the resolution
COARSEST = 2 ** len(WIDTHS)
WINDOW = 20
NEARBY = 9  # the side of the square in which an object's area is counted, to tell it from a speck
# How far away a pixel can still change an answer.
REACH = {"unet": 112, "published": WINDOW + NEARBY // 2}


class Layer(NamedTuple):
    side: int
    inputs: int
    outputs: int

    @property
    def rows(self) -> int:
        return self.side**2 * self.inputs


def layers(network: str, channels: int, classes: int) -> dict[str, Layer]:
    if network == "published":
        return {
            "first": Layer(5, channels, 8),
            "second": Layer(5, 8, 16),
            "dense": Layer(2, 16, 96),
            "scores": Layer(1, 96, classes),
        }
    found = {"stem": Layer(3, 9 * channels, WIDTHS[0])}
    for level, (fine, coarse) in enumerate(pairwise(WIDTHS)):
        found[f"down{level}"] = Layer(1, 4 * fine, coarse)
        found[f"encode{level}"] = Layer(3, coarse, coarse)
        found[f"up{level}"] = Layer(1, coarse, 4 * fine)
        found[f"decode{level}"] = Layer(3, fine, fine)
    return found | {
        "bottom": Layer(3, WIDTHS[-1], WIDTHS[-1]),
        "detail": Layer(1, WIDTHS[0] + 4 * channels, 32),
        "scores": Layer(1, 32, 4 * classes),
    }


def weight_count(layout: dict[str, Layer]) -> int:
    return sum((layer.rows + 1) * layer.outputs for layer in layout.values())


def initial_weights(layout: dict[str, Layer], random: np.random.Generator) -> Weights:
    """He's initialisation, but small where a layer adds to a path that is already there."""
    weights = {}
    for name, layer in layout.items():
        adds = name.startswith(("encode", "decode", "up", "bottom", "scores"))
        spread = np.sqrt(2 / layer.rows) * (0.3 if adds else 1)
        matrix = random.normal(0, spread, (layer.rows, layer.outputs))
        weights[name] = matrix.astype(np.float32), np.zeros(layer.outputs, np.float32)
    return weights


def packed(layout: dict[str, Layer], weights: Weights) -> np.ndarray:
    return np.concatenate([np.ravel(part) for name in layout for part in weights[name]])


def unpacked(layout: dict[str, Layer], flat: Any) -> Weights:
    weights, start = {}, 0
    for name, layer in layout.items():
        stop = start + (layer.rows + 1) * layer.outputs
        matrix = flat[start : stop - layer.outputs].reshape(layer.rows, layer.outputs)
        weights[name], start = (matrix, flat[stop - layer.outputs : stop]), stop
    return weights
