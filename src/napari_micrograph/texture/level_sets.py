"""Growing drawn regions to the borders of their objects."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, TypeAlias

import numpy as np
from annotated_types import Interval
from scipy import ndimage

from napari_micrograph.chunks import Objects
from napari_micrograph.core import PIXELS, Shapes, WholeImage, WholeLabels, current_job, method
from napari_micrograph.core.roles import is_table
from napari_micrograph.points.fill_outlines import fill_outlines, thickened
from napari_micrograph.texture.bounded import stacked, whole_planes
from napari_micrograph.texture.planes import blur
from napari_micrograph.texture.scaling import standardised, typical_scale

Stop: TypeAlias = Literal["brightness", "edges"]
Reach: TypeAlias = Annotated[int, Interval(ge=1, le=2000), PIXELS]
Smoothing: TypeAlias = Annotated[int, Interval(ge=0, le=4)]

# Even, because scikit-image alternates two smoothing operators from one call to the next.
_STEPS = 8


@method(title="Grow labels (level sets)", menu="scribbles", chunks=Objects())
def grow_labels(
    image: WholeImage,
    seeds: WholeLabels,
    /,
    *,
    stop_at: Stop = "brightness",
    reach: Reach = 100,
    smoothing: Smoothing = 1,
) -> WholeLabels:
    """Grow painted seeds to the borders of their objects, by level sets.

    Each label grows on its own, plane by plane and in memory. Where two meet, the nearer seed wins.

    Parameters
    ----------
    image
        The image whose objects to outline.
    seeds
        A patch of paint inside each object, a few pixels wide.
    stop_at
        Stop where the brightness no longer matches the region's (Chan and Vese), or at edges
        (geodesic active contours).
    reach
        How far a border may move.
    smoothing
        More gives rounder borders that leak less through gaps.

    Returns
    -------
    grown
        Labels with the seeds' values.

    References
    ----------
    M. Vazquez, A Consistent Density-Based Clustering Algorithm and its Application to
    Microstructure Image Segmentation (ICERM), after Chan and Vese.

    Examples
    --------
    >>> image, seeds = np.zeros((40, 40)), np.zeros((40, 40), int)
    >>> image[10:30, 10:30], seeds[18:22, 18:22] = 1, 1
    >>> int(mg.grow_labels(image, seeds, smoothing=0).sum())
    400
    """
    planes = []
    for _, plane, labels in whole_planes(image, seeds):
        assert labels is not None
        pixels, valid = standardised(plane, *typical_scale([plane]))
        grown, nearest = np.zeros_like(labels), np.full(labels.shape, np.inf, np.float32)
        painted = ndimage.value_indices(labels.astype(np.int64) * valid, ignore_value=0)
        for label, at in painted.items():
            box = tuple(slice(max(0, axis.min() - reach), axis.max() + reach + 1) for axis in at)
            seed = (labels[box] == label) & valid[box]
            distances = ndimage.distance_transform_edt(~seed)
            step = partial(_stepper(pixels[box], stop_at), smoothing=smoothing)
            wins = _evolved(step, seed, valid[box] & (distances <= reach), reach)
            wins &= distances < nearest[box]
            grown[box][wins], nearest[box][wins] = label, distances[wins]
        planes.append(grown)
    return stacked(planes, image)


@method(title="Grow shapes (level sets)", menu="scribbles", chunks=Objects())
def grow_shapes(
    image: WholeImage,
    shapes: Shapes,
    /,
    *,
    stop_at: Stop = "brightness",
    reach: Reach = 100,
    smoothing: Smoothing = 1,
) -> WholeLabels:
    """Grow drawn shapes to the borders of their objects, by level sets.

    Parameters
    ----------
    image
        The image whose objects to outline.
    shapes
        A polygon, ellipse or line inside each object, as a table with a shapely ``geometry``.
    stop_at
        Stop where the brightness changes (Chan and Vese), or at edges (geodesic active contours).
    reach
        How far a border may move.
    smoothing
        More gives rounder borders.

    Returns
    -------
    grown
        A label for each shape, numbered as by `fill_outlines`.

    References
    ----------
    M. Vazquez, A Consistent Density-Based Clustering Algorithm and its Application to
    Microstructure Image Segmentation (ICERM), after Chan and Vese.

    Examples
    --------
    >>> import pandas as pd, shapely
    >>> square = np.pad(np.ones((20, 20)), 10)
    >>> line = pd.DataFrame({"geometry": [shapely.LineString([(15, 20), (25, 20)])]})
    >>> int(mg.grow_shapes(square, line, smoothing=0).sum())
    400
    """
    next(whole_planes(image, None))  # refuses a huge image before its labels are made
    if is_table(shapes, "geometry"):
        shapes = shapes.assign(geometry=thickened(shapes["geometry"].to_numpy(), radius=2))
    seeds = fill_outlines(shapes, image)
    return grow_labels(image, seeds, stop_at=stop_at, reach=reach, smoothing=smoothing)


def _stepper(pixels: np.ndarray, stop_at: Stop) -> Callable[..., np.ndarray]:
    from skimage import segmentation  # slow to import

    if stop_at == "brightness":
        return partial(segmentation.morphological_chan_vese, pixels, _STEPS)
    slopes = np.hypot(*(ndimage.sobel(blur(pixels, 1.5), axis) for axis in (0, 1)))
    edge = 0.3 * np.quantile(slopes, 0.995) + 1e-6
    speed = 1 / (1 + (slopes / edge) ** 2)
    contour = segmentation.morphological_geodesic_active_contour
    return partial(contour, speed, _STEPS, threshold=0.5, balloon=1)


def _evolved(
    step: Callable[..., np.ndarray], region: np.ndarray, allowed: np.ndarray, reach: int
) -> np.ndarray:
    """Step until the border rests. Corners and detours take more steps than `reach`."""
    for _ in range(0, 2 * reach if min(region.shape) > 1 else 0, _STEPS):
        current_job().check()
        before, region = region, (step(region) > 0) & allowed
        if (region == before).all():
            break
    return region
