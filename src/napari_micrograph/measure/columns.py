"""From an object's sums to the columns that users read."""

import numpy as np

from napari_micrograph.core import Micrograph
from napari_micrograph.core.intensities import check_magnitude
from napari_micrograph.measure import sums as at
from napari_micrograph.measure.sums import Sums

Columns = dict[str, np.ndarray]


def shape_columns(sums: Sums, calipers: np.ndarray | None, labels: Micrograph) -> Columns:
    """Size, shape and position. `calipers` is None for a volume."""
    axes, unit = labels.spatial_axes, labels.unit
    count = sums.geometry[:, at.COUNT]
    centres = sums.geometry[:, at.FIRST_MOMENTS : at.SECOND_MOMENTS] / count[:, None]
    spacing = labels.spacing("ZYX")
    spread = {
        "ZYX"[a] + "ZYX"[b]: (sums.geometry[:, column] / count - centres[:, a] * centres[:, b])
        * (spacing[a] * spacing[b])
        for column, (a, b) in enumerate(at.SECOND_MOMENT_AXES, at.SECOND_MOMENTS)
        if "ZYX"[a] in axes
    }
    content, boundary = count * np.prod(labels.spacing(axes)), sums.geometry[:, at.BOUNDARY]
    if calipers is None:
        sizes, ratios = _in_3d(content, boundary, spread)
    else:
        sizes, ratios = _in_2d(content, boundary, spread, calipers)
        ratios["solidity"] = count / calipers[:, 2]

    # A volume whose depth has no known step cannot be given in physical units.
    step = labels.pixel_size["X"] if set(axes) <= labels.pixel_size.keys() else None
    columns: Columns = {"area_px": count.astype(np.int64)}
    if step:
        name = f"area_{unit}2" if len(axes) == 2 else f"volume_{unit}3"
        columns[name] = count * np.prod([labels.pixel_size[axis] for axis in axes])
    for name, values in sizes.items():
        power = 2 if name == "surface_area" else 1
        columns[f"{name}_px"] = values
        if step:
            columns[f"{name}_{unit}{'2' * (power - 1)}"] = values * step**power
    columns |= ratios
    for axis in axes:
        centre = columns[f"centroid_{axis.lower()}_px"] = centres[:, "ZYX".index(axis)].copy()
        if step:
            columns[f"centroid_{axis.lower()}_{unit}"] = centre * labels.pixel_size[axis]
    box, last = sums.box[..., -len(axes) :], [labels.sizes[axis] - 1 for axis in axes]
    columns["touches_border"] = ((box[:, 0] == 0) | (box[:, 1] == last)).any(axis=1)
    return columns


def _in_2d(
    area: np.ndarray, perimeter: np.ndarray, spread: Columns, calipers: np.ndarray
) -> tuple[Columns, Columns]:
    mean, excess = (spread["XX"] + spread["YY"]) / 2, (spread["XX"] - spread["YY"]) / 2
    deviation = np.hypot(excess, spread["YX"])
    sizes = {
        "perimeter": perimeter.copy(),
        "equivalent_diameter": np.sqrt(4 / np.pi * area),
        "feret_max": calipers[:, 0].copy(),
        "feret_min": calipers[:, 1].copy(),
        "major_axis": 4 * np.sqrt(np.maximum(mean + deviation, 0)),
        "minor_axis": 4 * np.sqrt(np.maximum(mean - deviation, 0)),
    }
    # Rows count downwards, and the angle is anticlockwise as seen.
    angle = np.degrees(np.arctan2(-spread["YX"], excess) / 2)
    circularity = np.minimum(4 * np.pi * area / perimeter**2, 1)
    return sizes, {"orientation_deg": angle.round(6) % 180, "circularity": circularity}


def _in_3d(volume: np.ndarray, surface: np.ndarray, spread: Columns) -> tuple[Columns, Columns]:
    covariance = np.zeros((len(volume), 3, 3))
    for (a, b), values in zip(at.SECOND_MOMENT_AXES, spread.values(), strict=True):
        covariance[:, b, a] = values
    lengths = np.sqrt(20 * np.maximum(np.linalg.eigvalsh(covariance), 0))
    diameter = np.cbrt(6 / np.pi * volume)
    sizes = {
        "surface_area": surface.copy(),
        "equivalent_diameter": diameter,
        "major_axis": lengths[:, 2],
        "minor_axis": lengths[:, 0],
    }
    return sizes, {"sphericity": np.minimum(np.pi * diameter**2 / surface, 1)}


def intensity_columns(sums: np.ndarray, suffix: str) -> Columns:
    """The mean, deviation and range of one channel; NaN for an object with no finite pixel."""
    check_magnitude(sums[:, at.LEAST].min(initial=0), sums[:, at.GREATEST].max(initial=0))
    count = np.where(sums[:, at.FINITE] > 0, sums[:, at.FINITE], np.nan)
    mean = sums[:, at.TOTAL] / count
    statistics = {
        "mean": mean,
        "std": np.sqrt(np.maximum(sums[:, at.SQUARES] / count - mean**2, 0)),
        "min": np.where(count > 0, sums[:, at.LEAST], np.nan),
        "max": np.where(count > 0, sums[:, at.GREATEST], np.nan),
    }
    return {f"intensity_{name}{suffix}": values for name, values in statistics.items()}
