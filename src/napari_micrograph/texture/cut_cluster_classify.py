"""Splitting an image into its textures without training."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval

from napari_micrograph.chunks import Tile
from napari_micrograph.chunks.blas import one_blas_thread
from napari_micrograph.chunks.channels import channel_count
from napari_micrograph.chunks.drivers import map_by_frame
from napari_micrograph.chunks.inputs import prepare_inputs
from napari_micrograph.chunks.memory import remembered
from napari_micrograph.chunks.tiling import relative
from napari_micrograph.core import (
    PIXELS,
    ColourImage,
    Fit,
    InputError,
    Labels,
    Method,
    Micrograph,
    Settings,
    method,
)
from napari_micrograph.texture.descriptors import Find, cell_side
from napari_micrograph.texture.fitting import TextureFit, fit_survey
from napari_micrograph.texture.model import Form, TextureModel
from napari_micrograph.texture.planes import on_grid
from napari_micrograph.texture.survey import Survey, texture_windows

__all__ = ["fit_textures"]

_MOST_CELLS = 350  # along the side of a part that is described at once


class _FitModelThenApply:
    """Each frame's fit is a model, which the caller may bring instead."""

    @one_blas_thread()
    def run(self, method: Method, data: Sequence[Any], settings: Settings) -> tuple[Any, list[Fit]]:
        image, given = prepare_inputs(method, data)
        frames = [frame for _, frame in image.frames()]
        if given:
            given.check_colours(channel_count(image))
            return _classified(image, [given] * len(frames), method), []
        fits = [_fit(texture_windows(frames[0]), settings)]
        if fits[0].evidence.survey.windows[0].shape == image.shape and not image.is_lazy:
            return image.with_data(_labels_of_survey(fits[0].evidence), "YX"), fits
        models = [fits[0].evidence.model]
        for frame in frames[1:]:
            values, evidence = _fit(texture_windows(frame), settings)
            fits.append(Fit(values))  # a survey is large, and only the first is ever shown
            models.append(evidence.model)
        names = {name: None for fit in fits for name in fit.values}  # a blank frame has none
        fits = [fit._replace(values=names | dict(fit.values)) for fit in fits]
        return _classified(image, models, method), fits


@one_blas_thread()
def _fit(windows: list[np.ndarray], settings: Settings) -> Fit:
    kind = (settings.form, settings.find)
    return fit_survey(remembered(partial(Survey, windows, *kind), windows, *kind), settings)


def _labels_of_survey(fit: TextureFit) -> np.ndarray:
    """The image was surveyed whole, so its descriptors are known already."""
    model, survey = fit.model, fit.survey
    described = model.form == "descriptors" and model.classes > 1
    return model.classify(survey.windows[0], survey.cells(model.patch)[0] if described else None)


def _classified(image: Micrograph, models: list[TextureModel], method: Method) -> Micrograph:
    def classify(model: TextureModel, tile: Tile, block: np.ndarray) -> np.ndarray:
        labels = np.empty(block[tile.inner].shape[:2], np.uint8)
        for part in tile.parts(_MOST_CELLS * cell_side(model.patch), model.halo):
            pixels, core = on_grid(part, block[relative(part.outer, tile.outer)])
            labels[relative(part.core, tile.core)] = method.function(pixels, model)[core]
        return labels

    functions, halo = [partial(classify, m) for m in models], max(m.halo for m in models)
    return map_by_frame(functions, image, halo=halo, dtype=np.uint8)


@method(
    title="Find textures (Cut-Cluster-Classify)",
    menu="textures",
    essential=("find", "classes"),
    chunks=_FitModelThenApply(),
)
def cut_cluster_classify(
    image: ColourImage,
    model: TextureModel | None = None,
    /,
    *,
    find: Find = "phases",
    classes: Annotated[int, Interval(ge=1, le=32)] | None = None,
    cut: Annotated[float, Interval(ge=0, le=0.95)] | None = None,
    patch: Annotated[int, Interval(ge=2, le=128), PIXELS] | None = None,
    form: Form = "descriptors",
    delta: Annotated[float, Interval(ge=0)] | None = None,
) -> Labels:
    """Split an image into its textures, with no training.

    Patches are points, and each class is a peak of their density. Position plays no part, so a
    class may lie in many pieces. A volume gets one fit; each time frame and channel gets its own.

    Parameters
    ----------
    image
        A grey or colour image. A large one is fitted on a sample.
    model
        A saved fit, which gives its class numbers to this image too. The settings are then unused.
    find
        Phases are the same whichever way their texture runs; colonies differ by direction.
    classes
        The number of classes. By default, one for each lasting peak of the density.
    cut
        The share of the patches, the least typical, that the classifier does not learn from.
    patch
        The width of a patch. It should span a few repeats of the texture.
    form
        Describe patches by filters at several scales and refine the borders, or compare their raw
        pixels and let them vote, as published.
    delta
        For the published form: patches are joined if their root mean square difference is at most
        this, in the image's units.

    Returns
    -------
    textures
        The classes 1 … k by rising brightness, and 0 for pixels that are NaN or infinite.

    References
    ----------
    M. Vazquez, A Consistent Density-Based Clustering Algorithm and its Application to
    Microstructure Image Segmentation (ICERM).

    Examples
    --------
    >>> np.unique(mg.cut_cluster_classify(mg.pearlite_steel().image))
    array([1, 2], dtype=uint8)
    """
    assert model is not None
    return model.classify(image)


def fit_textures(*images: Any, **settings: Any) -> TextureModel:
    """Fit `cut_cluster_classify`, with its settings, on one or more fields of a specimen.

    Examples
    --------
    >>> model = mg.fit_textures(mg.pearlite_steel(seed=1).image, classes=2)
    >>> labels = mg.cut_cluster_classify(mg.pearlite_steel(seed=2).image, model)
    """
    checked = cut_cluster_classify.check(settings)
    prepared = (prepare_inputs(cut_cluster_classify, (image, None))[0] for image in images)
    windows = [window for image in prepared for window in texture_windows(image)]
    if len({window.ndim for window in windows}) != 1:
        raise InputError("Give fit_textures at least one image, and all grey or all in colour.")
    return _fit(windows, checked).evidence.model
