"""A simulated electron micrograph of etched steel."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

from napari_micrograph.core import InputError, Micrograph
from napari_micrograph.samples.grains import random_grains

__all__ = ["pearlite_steel"]

_PIXEL_UM = 0.02
_FERRITE_GREY, _CEMENTITE_GREY = 70, 190
_BEAM_BLUR_PX = 0.6


class Steel(NamedTuple):
    image: Micrograph
    truth: Micrograph
    colonies: pd.DataFrame
    pearlite_fraction: float
    ferrite_in_pearlite: float


def pearlite_steel(
    *,
    seed: int = 0,
    side: int = 512,
    grains: int = 14,
    pearlite: float = 0.6,
    ferrite: float = 0.7,
    spacing: float = 10.0,
    noise: float = 10.0,
) -> Steel:
    """Pearlite and ferrite in steel (simulated).

    Returns the ``image``; as ``truth``, a label for each colony and 0 for the ferrite grains; the
    ``colonies`` with their ``spacing_px`` and ``direction_deg``; and the true ``pearlite_fraction``
    and ``ferrite_in_pearlite``.

    As in an electron microscope, ferrite is dark, and cementite and grain boundaries are bright.
    Each colony's lamellae are concentric arcs, so they curve and yet keep their spacing.

    Parameters
    ----------
    seed
        The same seed gives the same sample.
    side
        The width and height in pixels, which are 20 nm wide.
    grains
        The number of colonies and ferrite grains together.
    pearlite
        The share of the grains that are pearlite colonies.
    ferrite
        The share of each period that is ferrite.
    spacing
        The shortest period in pixels. A colony cut at a slant shows up to 1.4 times this.
    noise
        The standard deviation of the noise. The two kinds of stripe differ by 120.
    """
    if not (0 <= pearlite <= 1 and 0 < ferrite < 1 and spacing >= 2 and noise >= 0):
        raise InputError(
            "Give pearlite and ferrite as shares between 0 and 1, a spacing of at least 2 pixels, "
            "and a noise of at least 0."
        )
    random = np.random.default_rng(seed)
    cells = random_grains(random, side, grains)
    truth = np.where(cells < round(pearlite * grains), cells + 1, 0).astype(np.int32)
    cementite, rows = np.zeros(cells.shape), []
    for label, where in ndimage.value_indices(truth, ignore_value=0).items():
        period, direction = spacing * random.uniform(1, 1.4), random.uniform(0, np.pi)
        y, x = (axis - axis.mean() for axis in where)
        radius = random.uniform(2, 6) * np.sqrt(len(y))
        across = np.hypot(y - radius * np.cos(direction), x - radius * np.sin(direction))
        cementite[where] = _covered(across, period, (1 - ferrite) * period)
        rows.append((label, len(y), period, np.degrees(direction)))

    boundaries = (ndimage.maximum_filter(cells, 2) != ndimage.minimum_filter(cells, 2)) & (
        truth == 0
    )
    grey = _FERRITE_GREY + (_CEMENTITE_GREY - _FERRITE_GREY) * (cementite + 0.7 * boundaries)
    grey = ndimage.gaussian_filter(grey + random.normal(0, 4, grains)[cells], _BEAM_BLUR_PX)
    pixels = np.rint(random.normal(grey, noise)).clip(0, 255).astype(np.uint8)
    image = Micrograph(pixels, "YX", dict.fromkeys("YX", _PIXEL_UM))
    return Steel(
        image,
        image.with_data(truth),
        pd.DataFrame(rows, columns=["label", "area_px", "spacing_px", "direction_deg"]),
        float(np.mean(truth > 0)),
        float(1 - cementite[truth > 0].mean()) if rows else np.nan,
    )


def _covered(across: np.ndarray, period: float, width: float) -> np.ndarray:
    """The share of each pixel that stripes of `width` cover."""
    periods, rest = np.divmod([across - 0.5, across + 0.5], period)
    before, after = periods * width + np.minimum(rest, width)
    return after - before
