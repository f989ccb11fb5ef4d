"""Score the built-in recipes: ``python benchmarks/accuracy.py --data FOLDER``.

The folder holds a data set per subfolder, each with ``images`` and ``masks``.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import imageio.v3 as iio
import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

import napari_micrograph as mg


def labelled_images(folder: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The name, image and mask of each picture in a data set."""
    for path in sorted((folder / "images").iterdir()):
        yield path.stem, iio.imread(path), iio.imread(folder / "masks" / f"{path.stem}.png")


def data_folder() -> Path:
    parser = argparse.ArgumentParser()
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    return parser.parse_known_args()[0].data


def components(mask: np.ndarray) -> np.ndarray:
    return ndimage.label(mask, np.ones((3, 3)))[0]


def otsu_objects(image: np.ndarray) -> np.ndarray:
    """The usual first attempt: blur, Otsu's threshold, fill holes, label."""
    smooth = ndimage.gaussian_filter(image.astype(float), 1)
    return components(ndimage.binary_fill_holes(smooth > threshold_otsu(smooth)))


def particles(data: Path) -> None:
    def count(labels: np.ndarray) -> int:
        return int((np.bincount(labels.ravel())[1:] >= 20).sum())

    print("| Image | Particles in the mask | Ours | Otsu | Our F1 | Otsu's | Our IoU | Otsu's |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, image, mask in labelled_images(data / "uhcs-particles"):
        truth = components(mask)
        found = (mg.run_recipe("particles", image)["labels"].result, otsu_objects(image))
        cells = [f"{count(labels)} ({count(labels) / count(truth):.2f}x)" for labels in found]
        cells += [f"{mg.object_f1(labels, truth):.2f}" for labels in found]
        cells += [
            f"{np.sum((x > 0) & (mask > 0)) / np.sum((x > 0) | (mask > 0)):.2f}" for x in found
        ]
        print(f"| {name} | {count(truth)} | {' | '.join(cells)} |")


def pores() -> None:
    finders = {
        "`pores` recipe": lambda image: mg.run_recipe("pores", image)["labels"].result,
        "`edges` recipe": lambda image: mg.run_recipe("edges", image)["labels"].result,
        "Otsu": lambda image: otsu_objects(-image.astype(float)),
    }
    samples = [mg.xray_pores(seed=seed) for seed in range(100, 120)]
    print("| Method | Mean F1 | Worst F1 | Porosity over the truth |\n|---|--:|--:|--:|")
    for name, find in finders.items():
        pairs = [(find(image.data), truth.data) for image, truth in samples]
        scores = [mg.object_f1(*pair) for pair in pairs]
        ratios = [np.count_nonzero(found) / np.count_nonzero(truth) for found, truth in pairs]
        print(
            f"| {name} | {np.mean(scores):.3f} | {min(scores):.3f} "
            f"| {min(ratios):.2f} to {max(ratios):.2f} |"
        )


if __name__ == "__main__":
    particles(data_folder())
    print()
    pores()
