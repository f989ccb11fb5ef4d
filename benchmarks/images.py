"""What the benchmarks run on: public data sets, and seeded pictures."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import imageio.v3 as iio
import numpy as np


def labelled_images(folder: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The name, image and mask of each picture in a data set."""
    for path in sorted((folder / "images").iterdir()):
        yield path.stem, iio.imread(path), iio.imread(folder / "masks" / f"{path.stem}.png")


def blobs(side: int, width: float, seed: int = 0) -> np.ndarray:
    """A smooth random field with unit deviation."""
    noise = np.random.default_rng(seed).standard_normal((side, side), np.float32)
    field = cv2.GaussianBlur(noise, (0, 0), width)
    return field / field.std()


def picture(dtype: type = np.uint8) -> np.ndarray:
    """Bright blobs on a noisy background, 4096 pixels square."""
    grey = 0.3 + 0.35 * (blobs(4096, 4) > 1) + 0.05 * blobs(4096, 0.5, seed=1)
    return (grey.clip(0, 1) * np.iinfo(dtype).max).astype(dtype)
