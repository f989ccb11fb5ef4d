"""Where a layer lies in the world, and how that relates to a Micrograph's axes and pixel size."""

from typing import Any

import numpy as np

from napari_micrograph.core import Micrograph
from napari_micrograph.core.micrograph import guess_axes

_AXIS_NAMES = {"time": "T", "frame": "T", "channel": "C", "depth": "Z"}


def layer_axes(layer: Any) -> str:
    """A letter per dimension, colour aside: from the axis labels where they tell, else guessed."""
    labels = [str(label).lower() for label in layer.axis_labels[:-2]]
    named = [_AXIS_NAMES.get(n, n.upper() if len(n) == 1 and n.isalpha() else "") for n in labels]
    guessed = guess_axes((1,) * min(layer.ndim, 5), colour=False)[:-2].rjust(len(named), "Q")
    spare = iter(axis for axis in "QUVWABDE" if axis not in named)
    axes = ""
    for name, guess in zip(named, guessed, strict=True):
        axis = name or (guess if guess not in named else "T")
        axes += axis if axis not in axes + "YXS" and (name or axis not in named) else next(spare)
    return axes + "YX"


def layer_calibration(layer: Any) -> tuple[dict[str, float], str]:
    """The pixel size and its unit. A scale without a length unit is kept, in "units"."""
    axes = layer_axes(layer)
    steps = np.linalg.norm(data_to_world(layer)[:-1, :-1], axis=0)
    spatial = {a: (s, u) for a, s, u in zip(axes, steps, layer.units, strict=True) if a in "ZYX"}
    lengths = {
        axis: float(f"{(step * unit).m_as('um'):.12g}")
        for axis, (step, unit) in spatial.items()
        if (1 * unit).check("[length]") and "pixel" not in str(unit)
    }
    if {"Y", "X"} <= lengths.keys():
        return lengths, "um"
    scale = {axis: float(f"{step:.12g}") for axis, (step, _) in spatial.items()}
    return ({}, "um") if set(scale.values()) == {1} else (scale, "units")


def data_to_world(layer: Any) -> np.ndarray:
    """The layer's whole transform as one homogeneous matrix, in its own units."""
    origin = np.array(layer.data_to_world(np.zeros(layer.ndim)))
    matrix = np.eye(layer.ndim + 1)
    matrix[:-1, :-1] = np.transpose([layer.data_to_world(e) - origin for e in np.eye(layer.ndim)])
    matrix[:-1, -1] = origin
    return matrix


def between_grids(source: Any, target: Any) -> np.ndarray:
    """The matrix from `source`'s data coordinates to `target`'s, over their shared last axes."""
    shared = min(source.ndim, target.ndim)
    factors = [
        (1 * a).m_as(b) if a.is_compatible_with(b) and "pixel" not in f"{a}{b}" else 1
        for a, b in zip(source.units[-shared:], target.units[-shared:], strict=True)
    ]
    into_world, from_target = (
        data_to_world(x)[-shared - 1 :, -shared - 1 :] for x in (source, target)
    )
    return np.linalg.solve(from_target, np.diag([*factors, 1]) @ into_world)


def placement_like(source: Any, axes: str) -> dict[str, Any]:
    """Layer options that put data with `axes` exactly on `source`."""
    own = layer_axes(source)
    index = [own.find(axis) for axis in axes]

    def per_axis(values: Any, defaults: Any) -> list[Any]:
        return [values[i] if i >= 0 else d for i, d in zip(index, defaults, strict=False)]

    def matrix(values: np.ndarray, size: int) -> np.ndarray:
        old = [*index, len(own)][:size]
        kept = [new for new, i in enumerate(old) if i >= 0]
        result = np.eye(size)
        result[np.ix_(kept, kept)] = values[np.ix_(*[[old[k] for k in kept]] * 2)]
        return result

    options = {
        "scale": per_axis(source.scale, [1.0] * len(axes)),
        "translate": per_axis(source.translate, [0.0] * len(axes)),
        "rotate": matrix(source.rotate, len(axes)),
        "affine": matrix(source.affine.affine_matrix, len(axes) + 1),
        "units": per_axis(source.units, ["pixel"] * len(axes)),
        "axis_labels": source.axis_labels if axes == own else list(axes.lower()),
    }
    shear = np.eye(len(own))
    shear[np.triu_indices(len(own), 1)] = source.shear if np.ndim(source.shear) == 1 else 0
    shear = matrix(shear if np.ndim(source.shear) == 1 else source.shear, len(axes))
    return options | {"shear": shear}


def placement_for(image: Micrograph) -> dict[str, Any]:
    """Layer options that show a Micrograph at its physical size."""
    sizes = image.pixel_size
    return {
        "scale": [sizes.get(axis, 1.0) for axis in image.sizes],
        "units": [
            "um" if axis in sizes and image.unit == "um" else "pixel" for axis in image.sizes
        ],
        "axis_labels": [axis.lower() for axis in image.sizes],
    }
