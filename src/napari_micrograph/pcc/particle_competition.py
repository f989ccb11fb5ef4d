"""Segmentation from a few strokes per class."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Objects, Tile, loaded, map_tiles
from napari_micrograph.chunks.blas import one_blas_thread
from napari_micrograph.core import (
    Fit,
    InputError,
    Method,
    Settings,
    WholeChannels,
    WholeLabels,
    method,
)
from napari_micrograph.core.roles import is_table
from napari_micrograph.pcc.published import compete_on_pixels
from napari_micrograph.pcc.result import Segmentation
from napari_micrograph.pcc.sampled import compete_on_sample
from napari_micrograph.pcc.scribbles import filled_strokes, on_one_grid
from napari_micrograph.pcc.survey import MOST_WHOLE_PIXELS, is_small_plane

_NEIGHBOURS = {"sampled": 12, "published": 100}
_LEFT_OUT, _BACKGROUND, _UNKNOWN, _OBJECT = 0, 64, 128, 255


class _FromStrokes:
    """`Objects`, for strokes that may come as a table and estimates that come with the result."""

    def run(self, method: Method, data: Sequence[Any], settings: Settings) -> tuple[Any, list[Fit]]:
        image, scribbles = data
        if is_table(scribbles):
            scribbles = filled_strokes(scribbles, image)
        # The number of BLAS's threads could also change a sum's rounding.
        with one_blas_thread():
            result, _ = Objects().run(method, (image, scribbles), settings)
        if result.fit is None:
            return result, []
        estimates = {n: v for n, v in result.fit.values.items() if getattr(settings, n) is None}
        return result, [Fit(estimates, result.fit.evidence)]


@method(
    title="Segment from scribbles",
    menu="scribbles",
    essential=("smoothing",),
    chunks=_FromStrokes(),
)
def particle_competition(
    image: WholeChannels,
    scribbles: WholeLabels,
    /,
    *,
    form: Literal["sampled", "published"] = "sampled",
    position: Annotated[float, Interval(ge=0, le=1)] | None = None,
    smoothing: Annotated[float, Interval(ge=0, le=10)] = 1.0,
    weights: dict[str, float] | Literal["equal"] | None = None,
    neighbours: Annotated[int, Interval(ge=1, le=2000)] | None = None,
    trimap: bool = False,
    replay: bool = False,
    seed: Annotated[int, Interval(ge=0)] = 0,
) -> Segmentation:
    """Paint a few strokes per class, and get the class of every pixel.

    Each class sends out a team of particles, which compete for pixels that look alike. Strokes on
    any planes of a stack teach one model for all of its planes.

    Parameters
    ----------
    image
        A grey, colour or multichannel image.
    scribbles
        A label per class, and 0 where nothing is painted; up to 64 classes. Or a table of points
        (``y``, ``x``) or shapes (``geometry``) with a ``class`` column.
    form
        ``sampled`` competes on a sample of pixels with texture features, at any image size.
        ``published`` is Breve's method on every pixel: it takes minutes, and up to 320,000 pixels.
    position
        How much it counts where a pixel lies: 0 for phases that are scattered everywhere, 1 for
        one object against its background. The published form has Row and Col weights instead.
    smoothing
        How strongly specks and ragged outlines are evened out, in the sampled form.
    weights
        The weight of each feature by name, or ``equal``. By default they are searched for.
    neighbours
        To how many of the most similar nodes each node of the graph is joined.
    trimap
        Read the scribbles as a trimap: 0 and 64 are background, 128 unknown and 255 the object.
        The labels are then 64 and 255.
    replay
        Also return the teams' territories over time, for a plane of up to 2 million pixels.
    seed
        The same seed gives the same result.

    Returns
    -------
    labels
        The scribbles' values. Painted pixels keep theirs, and NaN or infinite pixels get 0.
    confidence
        From 0 to 1. Another stroke helps most where it is low.
    model
        The look of the classes, for `apply_competition`. The published form has none.
    replay
        Labels along a time axis, if asked for.
    fit
        The position, weights and neighbours that were used.

    References
    ----------
    F. Breve, Building Networks for Image Segmentation using Particle Competition and Cooperation
    (ICCSA 2017).

    Examples
    --------
    >>> image = np.tile([10, 10, 10, 90, 90, 90], (4, 1))
    >>> scribbles = np.zeros((4, 6), np.uint8)
    >>> scribbles[:3, 0], scribbles[:3, 5] = 3, 7
    >>> mg.particle_competition(image, scribbles).labels[-1]
    array([3, 3, 3, 7, 7, 7], dtype=uint8)
    """
    image, given = on_one_grid(image, scribbles)
    if (replay or form == "published") and not is_small_plane(image):
        what, cure = ("A replay", "turn it off") if replay else ("This form", "use the sampled one")
        raise InputError(
            f"{what} needs a single plane of up to {MOST_WHOLE_PIXELS:,} pixels. "
            f"Crop the image, or {cure}."
        )
    scribbles = map_tiles(_trimap_seeds, given, dtype=np.uint8) if trimap else given
    shared: dict[str, Any] = {"weights": weights, "replay": replay, "seed": seed}
    shared["neighbours"] = neighbours or _NEIGHBOURS[form]
    if form == "sampled":
        return compete_on_sample(image, scribbles, position=position, smoothing=smoothing, **shared)
    left_out = (loaded(given).data == _LEFT_OUT) & trimap
    return compete_on_pixels(image, scribbles, left_out, **shared)


def _trimap_seeds(tile: Tile, trimap: np.ndarray) -> np.ndarray:
    if not np.isin(trimap, (_LEFT_OUT, _BACKGROUND, _UNKNOWN, _OBJECT)).all():
        raise InputError("A trimap holds only 0, 64, 128 and 255. For strokes, turn trimap off.")
    return np.select([trimap == _OBJECT, trimap != _UNKNOWN], [_OBJECT, _BACKGROUND]).astype("u1")
