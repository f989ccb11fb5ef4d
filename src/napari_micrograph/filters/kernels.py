"""Convolution kernels: the presets, and those that users type."""

import re
from fractions import Fraction
from typing import Any

import numpy as np
from pydantic_core import PydanticCustomError

_LONGEST_SIDE = 255

# As users would type them. Gradients are positive where the image brightens to the right or down.
PRESETS = {
    "mean": "1/9 1/9 1/9; 1/9 1/9 1/9; 1/9 1/9 1/9",
    "mean_5": "; ".join(["1/25 1/25 1/25 1/25 1/25"] * 5),
    "binomial": "1/16 2/16 1/16; 2/16 4/16 2/16; 1/16 2/16 1/16",
    "binomial_5": "; ".join(
        " ".join(f"{a * b}/256" for b in (1, 4, 6, 4, 1)) for a in (1, 4, 6, 4, 1)
    ),
    "sobel_x": "1 0 -1; 2 0 -2; 1 0 -1",
    "sobel_y": "1 2 1; 0 0 0; -1 -2 -1",
    "prewitt_x": "1 0 -1; 1 0 -1; 1 0 -1",
    "prewitt_y": "1 1 1; 0 0 0; -1 -1 -1",
    "scharr_x": "3 0 -3; 10 0 -10; 3 0 -3",
    "scharr_y": "3 10 3; 0 0 0; -3 -10 -3",
    "laplace": "0 1 0; 1 -4 1; 0 1 0",
    "laplace_8": "1 1 1; 1 -8 1; 1 1 1",
    "laplace_of_gaussian": "0 0 1 0 0; 0 1 2 1 0; 1 2 -16 2 1; 0 1 2 1 0; 0 0 1 0 0",
    "sharpen": "0 -1 0; -1 5 -1; 0 -1 0",
    "emboss": "2 1 0; 1 1 -1; 0 -1 -2",
}


def checked_kernel(kernel: Any) -> str | list[list[float]]:
    """A preset's name, or rows of numbers that fit in a recipe."""
    if isinstance(kernel, str) and kernel in PRESETS:
        return kernel
    try:
        weights = kernel_weights(kernel)
    except (TypeError, ValueError, ArithmeticError):
        weights = np.empty(0)
    if weights.ndim != 2 or not weights.size or not np.isfinite(weights).all():
        raise PydanticCustomError(
            "kernel",
            "should be rows of equally many numbers, such as '1 2 1; 2 4 2; 1 2 1', or one of: "
            "{presets}",
            {"presets": ", ".join(PRESETS)},
        )
    if max(weights.shape) > _LONGEST_SIDE:
        raise PydanticCustomError(
            "kernel", "should have at most {side} rows and columns", {"side": _LONGEST_SIDE}
        )
    return weights.tolist()


def kernel_weights(kernel: Any) -> np.ndarray:
    """The weights of a preset, of typed rows, or of an array."""
    if isinstance(kernel, str):
        text = PRESETS.get(kernel, kernel).replace("−", "-")
        rows = (re.findall(r"[^\s,[(]+", row) for row in re.split(r"[;\n\])]", text))
        kernel = [[Fraction(n) if "/" in n else float(n) for n in row] for row in rows if row]
    return np.atleast_2d(np.array(kernel, float))
