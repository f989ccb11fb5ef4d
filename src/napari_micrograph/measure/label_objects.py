"""Connected-component labelling."""

from itertools import product

import numpy as np

from napari_micrograph.chunks import Objects, two_passes
from napari_micrograph.chunks.components import Components
from napari_micrograph.core import WholeLabels, WholeMask, method


@method(title="Label objects", menu="thresholds", chunks=Objects())
def label_objects(mask: WholeMask, /) -> WholeLabels:
    """Give each connected group of marked pixels its own number.

    Pixels that touch at a corner are connected. Objects reach through depth, but not through time
    or channels; numbers run on from one frame to the next.

    Parameters
    ----------
    mask
        Any value but 0 marks a pixel.

    Returns
    -------
    labels
        The numbers 1 … n in scan order, and 0 for the background, as int32.

    Examples
    --------
    >>> mg.label_objects(np.array([[1, 0, 0, 1], [0, 1, 0, 1]]))
    array([[1, 0, 0, 2],
           [0, 1, 0, 2]], dtype=int32)
    """
    touching = np.array(list(product((-1, 0, 1), repeat=3)))
    parts = Components(touching, halo=(1,) * len(mask.spatial_axes))
    return two_passes(
        lambda tile, block: parts.summarise(tile, block != 0),
        parts.join,
        lambda tile, block, ids: parts.paint(tile, block != 0, ids)[tile.inner],
        mask,
        halo=parts.halo,
        dtype=np.int32,
    )
