"""Training a CNN from label images or polygons."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval

from napari_micrograph.cnn.examples import Example, read_examples
from napari_micrograph.cnn.layouts import Network
from napari_micrograph.cnn.matching import zoom_to
from napari_micrograph.cnn.model import PixelClassifier
from napari_micrograph.cnn.patches import UNLABELLED, Patch, check_class_count, read_patches
from napari_micrograph.cnn.targets import (
    Outside,
    are_outlined_objects,
    least_object_area,
    lessons_of,
)
from napari_micrograph.cnn.untrained import (
    common_pixel_size,
    matched,
    new_model,
    with_classes,
)
from napari_micrograph.core import (
    PIXELS,
    Fit,
    InputError,
    Method,
    Settings,
    WholeChannels,
    WholeLabels,
    method,
)


class _Lists:
    """Leaves the inputs as they are, since they may be lists or polygons."""

    def run(self, method: Method, data: Sequence[Any], settings: Settings) -> tuple[Any, list[Fit]]:
        model = method.function(*data, **dict(settings))
        values = {name: getattr(model, name) for name, value in settings if value is None}
        return model, [Fit(values, model)]


@method(
    title="Train CNN classifier", menu="training", chunks=_Lists(), essential=("outside", "steps")
)
def train_pixel_classifier(
    images: WholeChannels,
    labels: WholeLabels,
    start: PixelClassifier | None = None,
    /,
    *,
    outside: Outside | None = None,
    steps: Annotated[int, Interval(ge=1, le=10**6)] = 700,
    network: Network | None = None,
    stride: Annotated[int, Interval(ge=1, le=64), PIXELS] = 1,
    seed: Annotated[int, Interval(ge=0, le=10**9)] = 0,
) -> PixelClassifier:
    """Teach a small CNN to name the class of each pixel, from outlines or painted labels.

    Parameters
    ----------
    images
        A grey, colour or multichannel image, or a list of them.
    labels
        For each image, a label image in which 0 is unlabelled, or a table of polygons whose
        ``class`` column holds names or numbers. The class ``background`` is 0.
    start
        A model to go on from, instead of a new one.
    outside
        What the area outside the labels is. If it is "mostly background", objects there that look
        like the labelled ones are left out; that is the default for one class, and for polygons
        that outline objects. Otherwise it is "unlabelled". Choose "background" only if every object
        is labelled.
    steps
        How long to train. The default takes under a minute.
    network
        By default a small U-Net, or that of `start`. "published" is Bosse's, on 20 × 20 windows.
    stride
        Draw the training windows around every so many pixels only.
    seed
        Chooses the first weights, the crops and the regions that are kept out for validation.

    Returns
    -------
    model
        For `classify_pixels` and `save_model`.

    References
    ----------
    S. Bosse, Image Feature Extraction and Marking (AFEML lecture, module C).

    Examples
    --------
    >>> image, polygons, truth = mg.xray_training()
    >>> mg.train_pixel_classifier([image], [polygons], steps=2).class_names
    ['background', 'pore']
    """
    _check_start(start, network)
    examples, names = read_examples(train_pixel_classifier, images, labels, start)
    pixel_size = common_pixel_size(examples, start)
    zooms = [zoom_to(*pixel_size, example.image) for example in examples]
    patches = read_patches(examples, zooms, blank_too=outside == "background", seed=seed)
    labelled = {int(value) for patch in patches for value in np.unique(patch.classes)} - {
        UNLABELLED
    }
    if not labelled - {0}:
        raise InputError(
            "No object is labelled on the image's valid pixels. Outline a few objects, or paint "
            "each kind of region with its own label."
        )
    outside = outside or _likely_outside(examples, patches, labelled, start)
    if outside == "unlabelled" and len(labelled) < 2:
        raise InputError(
            "Only one class is labelled. Label some background too, or take the area outside for "
            "'mostly background'."
        )
    classes = labelled | set(start.classes.tolist() if start else ())
    classes |= set() if outside == "unlabelled" else {0}
    check_class_count(len(classes))
    patches = matched(patches, zooms, start)
    model = start or new_model(patches, network or "unet", pixel_size)
    model = replace(
        with_classes(model, np.array(sorted(classes)), names, seed),
        outside=outside,
        least_area=least_object_area(patches) if outside == "mostly background" else 0.0,
    )
    lessons = lessons_of(patches, model.classes, outside, seed)

    from napari_micrograph.cnn.batches import Batches  # OpenCV and JAX are slow to import
    from napari_micrograph.cnn.fitting import fit

    return fit(model, Batches(lessons, model, stride, seed), steps)


def _check_start(start: Any, network: str | None) -> None:
    if start is not None and not isinstance(start, PixelClassifier):
        raise InputError(
            f"Training can go on from a PixelClassifier, not a {type(start).__name__}."
        )
    if start and network not in (None, start.network):
        raise InputError(
            f"The model to go on from has the network {start.network!r}. Keep that, or start anew."
        )


def _likely_outside(
    examples: list[Example], patches: list[Patch], labelled: set[int], start: PixelClassifier | None
) -> Outside:
    if len(labelled) == 1 or (start and start.outside != "unlabelled"):
        return "mostly background"
    outlined = all(example.from_polygons for example in examples) and all(
        are_outlined_objects(patches, value) for value in labelled - {0}
    )
    return "mostly background" if outlined else "unlabelled"
