"""A simulated radiograph with some of its pores outlined, to train a CNN on."""

from typing import Any, NamedTuple

import numpy as np

from napari_micrograph.core import Micrograph
from napari_micrograph.points.hulls import hulls
from napari_micrograph.samples.xray import xray_pores

__all__ = ["xray_training"]


class Sample(NamedTuple):
    image: Micrograph
    polygons: Any
    truth: Micrograph


def xray_training(*, seed: int = 0, outlined: int = 15, photons: int = 5_000) -> Sample:
    """X-ray with some pores outlined for training (simulated).

    Returns the ``image`` of `xray_pores` at a low dose, ``polygons`` of the class "pore" around
    some of its 60 pores, and as ``truth`` a label for each pore. The polygons follow the truth.

    Parameters
    ----------
    seed
        The same seed gives the same sample.
    outlined
        How many pores have a polygon. They are taken at random.
    photons
        The count per pixel without the plate. Fewer give more noise.
    """
    image, truth = xray_pores(seed=seed, photons=photons)
    chosen = truth.with_data(np.where(truth.data <= outlined, truth.data, 0))
    polygons = hulls(chosen, kind="convex")[["geometry"]].assign(**{"class": "pore"})
    return Sample(image, polygons, truth)
