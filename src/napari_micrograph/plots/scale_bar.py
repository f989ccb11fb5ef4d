"""A scale bar in the corner of a picture."""

from math import floor, log10
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

_FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")  # it has a µ


def bar_for(width: float, unit: str) -> tuple[float, str]:
    """A round length of at most a quarter of `width`, and its text."""
    decade = 10.0 ** floor(log10(width / 4))
    length = max(digit for digit in (1, 2, 5) if digit == 1 or digit * decade <= width / 4) * decade
    if unit != "um":
        return length, f"{length:g} {unit}"
    factor, name = (1e-3, "mm") if length >= 1000 else (1, "µm") if length >= 1 else (1e3, "nm")
    return length, f"{length * factor:g} {name}"


def with_scale_bar(picture: np.ndarray, step: float, unit: str) -> np.ndarray:
    """An RGB picture whose pixels are `step` wide, above a strip that holds the bar."""
    width = picture.shape[1]
    length, text = bar_for(width * step, unit)
    size = max(12, width // 34)  # legible even in a thumbnail
    strip = Image.new("RGB", (width, round(1.7 * size)))
    draw, middle, left = ImageDraw.Draw(strip), strip.height // 2, size // 2
    right = left + round(length / step)
    draw.rectangle((left, middle - size // 7, max(left, right - 1), middle + size // 7), "white")
    draw.text((right + size // 2, middle), text, "white", ImageFont.truetype(_FONT, size), "lm")
    return np.vstack([picture, np.asarray(strip)])
