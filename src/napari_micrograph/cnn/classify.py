"""Applying a trained network to images of any size."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from annotated_types import Interval

from napari_micrograph.chunks import Objects, map_tiles, sample_windows
from napari_micrograph.chunks.channels import check_channels
from napari_micrograph.cnn.matching import (
    MOST_ZOOM,
    as_channels,
    gain_to,
    levels_of,
    zoom_to,
)
from napari_micrograph.cnn.model import PixelClassifier
from napari_micrograph.cnn.prediction import Predictor
from napari_micrograph.core import (
    PIXELS,
    Fit,
    InputError,
    Method,
    Micrograph,
    Settings,
    WholeChannels,
    WholeImage,
    WholeLabels,
    current_job,
    method,
)
from napari_micrograph.thresholds.class_maps import labels_and_maps


class ClassifiedPixels(NamedTuple):
    labels: WholeLabels
    probabilities: WholeImage


def _match(image: Micrograph, model: PixelClassifier, settings: Settings) -> Fit:
    values = {}
    if settings.gain is None:
        values["gain"] = gain_to(model.levels, levels_of(sample_windows(image, 256, 16)))
    if settings.zoom is None:
        values["zoom"] = zoom_to(model.pixel_size, model.unit, image)
    return Fit(values)


class _WithModelChannels(Objects):
    """Gives the image the model's channels where its own layout leaves room for doubt."""

    def run(self, method: Method, data: Sequence[Any], settings: Settings) -> tuple[Any, list[Fit]]:
        image, model = data
        if image is not None and isinstance(model, PixelClassifier) and model.channels > 1:
            image = as_channels(image, model.channels)
        return super().run(method, [image, model], settings)


@method(
    title="Apply CNN classifier",
    menu="training",
    chunks=_WithModelChannels(_match),
    essential=("only",),
)
def classify_pixels(
    image: WholeChannels,
    model: PixelClassifier,
    /,
    *,
    only: Annotated[int, Interval(ge=0)] = 0,
    gain: Annotated[float, Interval(gt=0)] | None = None,
    zoom: Annotated[float, Interval(ge=1 / MOST_ZOOM, le=MOST_ZOOM)] | None = None,
    stride: Annotated[int, Interval(ge=1, le=64), PIXELS] = 1,
) -> ClassifiedPixels:
    """Name the class of each pixel with a trained CNN.

    Parameters
    ----------
    image
        An image like those that the model was trained on. A stack is taken plane by plane.
    model
        From `train_pixel_classifier`.
    only
        Keep this class alone, as a mask to cluster or measure. 0 keeps all.
    gain
        Multiplies the intensities. By default it is 1, unless the image has another bit depth than
        the training images.
    zoom
        Enlarges the image for the network. By default it is the ratio of the image's pixel size to
        the model's, where both are known. The result has the image's size.
    stride
        Give each block of this side the class of its first pixel, as in the published form.

    Returns
    -------
    labels
        The most probable of the training values, and 0 for pixels that are NaN or infinite.
    probabilities
        A float32 map for each of ``model.classes``, along a channel axis.

    Examples
    --------
    >>> image, polygons, truth = mg.xray_training()
    >>> model = mg.train_pixel_classifier(image, polygons, steps=2)
    >>> mg.classify_pixels(mg.xray_pores(side=128, pores=3).image, model).probabilities.shape
    (2, 128, 128)
    """
    check_channels(image, model.channels)
    if only and only not in model.classes:
        known = ", ".join(map(str, model.classes))
        raise InputError(f"The model has no class {only}. Choose one of {known}, or 0 for all.")
    check = None if image.is_lazy else current_job().check
    predictor = Predictor(model, gain or 1.0, zoom or 1.0, stride, check)
    maps = map_tiles(predictor, image, halo=predictor.halo)
    values = model.classes * (model.classes == only) if only else model.classes
    return ClassifiedPixels(*labels_and_maps(maps, values))
