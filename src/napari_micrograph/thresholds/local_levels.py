"""Each adaptive method's threshold per pixel."""

from typing import NamedTuple

import numpy as np

from napari_micrograph.thresholds import windows
from napari_micrograph.thresholds.tiled import histogram_levels

RELATIVE_METHODS = ("sauvola", "phansalkar")  # their level is a share of the local brightness
MOMENT_METHODS = (*RELATIVE_METHODS, "niblack", "mean")
SLIDING_METHODS = (*MOMENT_METHODS, "otsu", "median", "bernsen")
_FINE_CODES = 2**20  # a window's sum of squares still fits 63 bits

# In deviations of the noise.
_FLAT_DEVIATION = 1.75  # a window that varies less holds only background
_FLAT_MARGIN = 5  # in such a window, an object must lie this far from the mean
_MARGIN = 3  # added to the methods whose level lies within the background's noise


class Coded(NamedTuple):
    """An image as whole numbers, with its limits and the size of a step."""

    codes: np.ndarray
    black: float
    white: float
    step: float


class LocalRule(NamedTuple):
    """The settings of an adaptive threshold."""

    method: str
    width: int
    k: float
    bright: bool
    noise: float

    def coded(self, image: np.ndarray, limits: tuple[float, float]) -> Coded:
        black, white = limits
        fine = self.method in (*MOMENT_METHODS, "bernsen")
        if image.dtype == np.uint8 or (fine and image.dtype == np.uint16):
            return Coded(image, black, white, 1.0)
        top = (_FINE_CODES if fine else windows.BINS) - 1
        step = (white - black) / top
        codes = np.rint(np.subtract(image, black, dtype=float) / step).clip(0, top)
        codes[~np.isfinite(image)] = windows.MISSING
        return Coded(codes.astype(np.int32), 0, top, step)

    def levels(self, image: Coded, wanted: np.ndarray) -> np.ndarray:
        """The threshold in codes, right at least where `wanted`."""
        # The borders are those of scikit-image's functions.
        mean, deviation = windows.window_moments(
            image.codes, self.width, "symmetric" if self.method == "mean" else "reflect"
        )
        if self.method in RELATIVE_METHODS:
            return self._relative_levels(mean, deviation, image)
        noise = self.noise / image.step
        towards_objects = noise if self.bright else -noise
        if self.method == "median":
            medians = windows.window_medians(image.codes, self.width, wanted)
            return np.where(np.isnan(mean), np.nan, medians) + _MARGIN * towards_objects
        if self.method in MOMENT_METHODS:
            k = self.k if self.method == "niblack" else 0
            return mean - k * deviation + _MARGIN * towards_objects
        # A level of half a code keeps a perfectly flat window in the background too.
        flat = mean + _FLAT_MARGIN * towards_objects + (0.5 if self.bright else -0.5)
        mixed = deviation > _FLAT_DEVIATION * noise
        split = self._split_levels(image.codes, wanted & mixed)
        return np.where(mixed & np.isfinite(split), split, flat)

    def _split_levels(self, codes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        if self.method == "bernsen":
            return windows.window_midrange(codes, self.width)
        if self.method == "otsu":
            return windows.window_otsu(codes, self.width, wanted)
        return histogram_levels(codes, self.width, wanted, self.method)

    def _relative_levels(self, mean: np.ndarray, deviation: np.ndarray, image: Coded) -> np.ndarray:
        """The formulas are for dark objects, so the grey scale is mirrored for bright ones."""
        span = image.white - image.black
        zero = image.white if self.bright else image.black
        # In place, because each temporary array would cost as much as the sums did.
        mean -= zero
        factor = np.multiply(deviation, 2 * self.k / span, out=deviation)
        factor += 1 - self.k
        if self.method == "phansalkar":
            factor += 2 * np.exp(np.abs(mean) * (-10 / span))
        mean *= factor
        mean += zero
        return mean
