"""Moving a contour onto the middle of its object's edge.

Tracing follows the fall of the logarithm, so that bright spots inside do not draw the contour. That
puts it on the edge's foot, where it would overstate areas by a tenth to a third.
"""

import numpy as np

from napari_micrograph.core.kernel import kernel
from napari_micrograph.thresholds.blobs.candidates import Candidates
from napari_micrograph.thresholds.blobs.contours import RAYS, read_scaled

_SCALES = np.linspace(0.6, 1.2, 25)


def on_edges(smooth: np.ndarray, found: Candidates, sigma: float) -> Candidates:
    """Scale each contour to where the image, blurred by `sigma`, falls most steeply."""
    falls = np.zeros((len(found.seeds), len(_SCALES) - 1))
    _fill_falls(smooth, found.seeds, found.frames, found.contours, falls)
    weights = (falls - falls.max(axis=1, keepdims=True) / 2).clip(1e-300)
    area = np.average(np.broadcast_to(_SCALES[1:] * _SCALES[:-1], falls.shape), 1, weights)
    # A blur draws a curved edge inwards.
    area += (2 * sigma / found.traits.diameter) ** 2
    # Only an even edge around a flat top has a middle. People outline other objects at the foot.
    flat_top = np.interp(found.traits.fullness, (0.4, 0.6), (0, 1))
    even = np.interp(found.traits.unevenness, (0.2, 0.5), (1, 0))
    area = 1 - (1 - area.clip(max=1)) * flat_top * even
    return found._replace(contours=found.contours * np.sqrt(area)[:, None])


@kernel
def _fill_falls(
    smooth: np.ndarray,
    seeds: np.ndarray,
    frames: np.ndarray,
    contours: np.ndarray,
    falls: np.ndarray,
) -> None:
    """Per contour, the fall from each scale to the next, summed over the rays."""
    for i in range(len(seeds)):
        values = read_scaled(smooth, (seeds[i, 0], seeds[i, 1]), frames[i], contours[i], _SCALES)
        for ray in range(RAYS):
            for step in range(len(_SCALES) - 1):
                fall = values[ray, step] - values[ray, step + 1]
                falls[i, step] += fall if fall > 0 else 0.0
