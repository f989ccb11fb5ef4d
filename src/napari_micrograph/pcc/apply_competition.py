"""Segmenting further images with the outcome of one competition."""

from typing import Annotated

from annotated_types import Interval

from napari_micrograph.chunks import Objects
from napari_micrograph.chunks.channels import check_channels, with_channels_last
from napari_micrograph.core import WholeChannels, method
from napari_micrograph.pcc.features import FEATURE_REACH
from napari_micrograph.pcc.model import CompetitionModel
from napari_micrograph.pcc.result import Segmentation
from napari_micrograph.pcc.segment import levels_by_tile, segment


@method(title="Apply a scribble model", menu="scribbles", chunks=Objects())
def apply_competition(
    image: WholeChannels,
    model: CompetitionModel,
    /,
    *,
    smoothing: Annotated[float, Interval(ge=0, le=10)] = 1.0,
) -> Segmentation:
    """Segment an image with what strokes on a similar image have taught.

    Only the look of the classes carries over, not their position. The image needs the channels,
    magnification and intensity range of the one that was painted on.

    Parameters
    ----------
    image
        The image to segment.
    model
        The ``model`` from `particle_competition`.
    smoothing
        How strongly specks and ragged outlines are evened out.

    Returns
    -------
    labels
        The values of the original scribbles; 0 for pixels that are NaN or infinite.
    confidence
        From 0 to 1.

    References
    ----------
    F. Breve, Building Networks for Image Segmentation using Particle Competition and Cooperation
    (ICCSA 2017).

    Examples
    --------
    >>> image = np.tile([10, 10, 10, 90, 90, 90], (4, 1))
    >>> model = mg.particle_competition(image, np.tile([3, 0, 0, 0, 0, 7], (4, 1))).model
    >>> mg.apply_competition(image[:, ::-1], model).labels[0]
    array([7, 7, 7, 3, 3, 3])
    """
    needed = len(model.offsets)
    if needed > 1:
        image = with_channels_last(image, needed)
    check_channels(image, needed)
    labels, confidence = segment(
        image, None, model, levels_by_tile(model), FEATURE_REACH, smoothing
    )
    return Segmentation(labels, confidence)
