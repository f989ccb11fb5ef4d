"""Score and time `particle_competition`: ``python benchmarks/scribbles.py --data FOLDER [PART…]``.

The parts are ``accuracy``, ``speed`` and ``published``; by default all three run.
"""

import argparse
import csv
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import imageio.v3 as iio
import numpy as np
from accuracy import labelled_images
from scipy import ndimage
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier
from timing import Race, print_races

import napari_micrograph as mg

MICROGRAPHS = ("uhcs-steel", "metaldam-steel", "nasa-superalloy", "xray-sandstone", "blood-smear")
# For equal and for optimised weights: the published k, and the published error in per cent.
PUBLISHED = {
    "teddy": ((48, 1.89), (62, 1.86)),
    "person7": ((526, 2.81), (210, 1.67)),
    "sheep": ((530, 2.90), (976, 2.04)),
}


class Example(NamedTuple):
    name: str
    image: np.ndarray
    scribbles: np.ndarray
    truth: np.ndarray  # in the scribbles' values; 0 is not scored


Segmenter = Callable[[np.ndarray, np.ndarray], np.ndarray]


def photographs(data: Path, strokes: str) -> Iterator[Example]:
    for name, image, mask in labelled_images(data / "grabcut"):
        scribbles = iio.imread(data / "grabcut" / strokes / f"{name}.png")
        if strokes == "trimaps":
            scribbles = np.select([scribbles < 128, scribbles == 255], [1, 2]).astype(np.uint8)
        yield Example(name, image, scribbles, np.select([mask == 0, mask == 255], [1, 2]))


def micrographs(data: Path, folder: str) -> Iterator[Example]:
    for name, image, mask in labelled_images(data / folder):
        if (path := data / folder / "scribbles" / f"{name}.png").exists():
            yield Example(name, image, iio.imread(path), np.where(mask == 255, 0, mask + 1))


def ours(image: np.ndarray, scribbles: np.ndarray) -> np.ndarray:
    return mg.particle_competition(image, scribbles).labels


def grabcut(image: np.ndarray, scribbles: np.ndarray) -> np.ndarray:
    mask = np.array([cv2.GC_PR_BGD, cv2.GC_BGD, cv2.GC_FGD], np.uint8)[scribbles]
    cv2.setRNGSeed(0)
    cv2.grabCut(image, mask, None, np.zeros((1, 65)), np.zeros((1, 65)), 5, cv2.GC_INIT_WITH_MASK)
    return 1 + np.isin(mask, (cv2.GC_FGD, cv2.GC_PR_FGD))


def nearest_seed(image: np.ndarray, scribbles: np.ndarray) -> np.ndarray:
    return scribbles[tuple(ndimage.distance_transform_edt(scribbles == 0, return_indices=True)[1])]


def forest(image: np.ndarray, scribbles: np.ndarray) -> np.ndarray:
    if image.ndim == 3 and np.ptp(image, axis=2).mean() < 1:
        image = image[..., 0]  # grey that was saved as colour would triple the forest's time
    axis = -1 if image.ndim == 3 else None
    features = multiscale_basic_features(image, sigma_min=1, sigma_max=16, channel_axis=axis)
    trees = RandomForestClassifier(50, max_depth=10, n_jobs=-1, random_state=0)
    trees.fit(features[scribbles > 0], scribbles[scribbles > 0])
    return trees.predict(features.reshape(scribbles.size, -1)).reshape(scribbles.shape)


def band_error(labels: np.ndarray, example: Example) -> float:
    return 100 * np.mean((labels != example.truth)[(example.scribbles == 0) & (example.truth > 0)])


def iou(labels: np.ndarray, example: Example, value: int = 2) -> float:
    found, true = (labels == value) & (example.truth > 0), example.truth == value
    return np.sum(found & true) / np.sum(found | true)


def mean_iou(labels: np.ndarray, example: Example) -> float:
    values = np.unique(example.scribbles[example.scribbles > 0])
    return np.mean([iou(labels, example, value) for value in values])


def accuracy(data: Path) -> None:
    def scores(examples: list[Example], score: Callable, *segmenters: Segmenter) -> np.ndarray:
        return np.array([[score(s(e.image, e.scribbles), e) for s in segmenters] for e in examples])

    def row(title: str, table: np.ndarray, digits: int, target: str) -> None:
        cells = " | ".join(f"{mean:.{digits}f}" for mean in table.mean(axis=0))
        print(f"| {title} | {len(table)} | {cells} | {target} |", flush=True)

    print("| Photographs | Images | Ours | GrabCut | Nearest seed | Target |")
    print("|---|--:|--:|--:|--:|--:|")
    examples = list(photographs(data, "trimaps"))
    errors = scores(examples, band_error, ours, grabcut, nearest_seed)
    row("Trimaps, error in %", errors, 2, "3.7")
    row(
        "Of those, teddy, person7, sheep",
        errors[[e.name in PUBLISHED for e in examples]],
        2,
        "1.86",
    )
    for strokes, target in (("scribbles", "0.91"), ("scribbles-sparse", "0.75")):
        table = scores(list(photographs(data, strokes)), iou, ours, grabcut, nearest_seed)
        row(f"`{strokes}`, IoU", table, 3, target)

    print("\n| Micrographs, mean IoU | Images | Ours | Forest | Target |\n|---|--:|--:|--:|--:|")
    means = []
    for folder in MICROGRAPHS:
        table = scores(list(micrographs(data, folder)), mean_iou, ours, forest)
        row(f"`{folder}`", table, 3, "the forest")
        means.append(table.mean(axis=0))
    row("Mean of the sets", np.array(means), 3, "0.66")


def speed(data: Path) -> None:
    def race(title: str, examples: Iterator[Example], peer: Segmenter, target: float) -> Race:
        _, image, scribbles, _ = next(islice(examples, 1, None))
        title = f"{title}, {image.shape[0]} × {image.shape[1]}"
        jobs = [partial(segmenter, image, scribbles) for segmenter in (ours, peer)]
        return Race(title, jobs[0], peer.__name__, jobs[1], target)

    kinds = ("trimaps", "scribbles", "scribbles-sparse")
    races = [race(f"`grabcut` {kind}", photographs(data, kind), grabcut, 0.5) for kind in kinds]
    print_races(races + [race(f"`{s}`", micrographs(data, s), forest, 1) for s in MICROGRAPHS])


def published(data: Path) -> None:
    with (data / "grabcut" / "published-weights.csv").open() as file:
        rows = list(csv.DictReader(file))
    print("| Image | Weights | k | Our error in %, one run | Published, best of many |")
    print("|---|---|--:|--:|--:|")
    for example in (e for e in photographs(data, "trimaps") if e.name in PUBLISHED):
        trimap = iio.imread(data / "grabcut" / "trimaps" / f"{example.name}.png")
        equal, optimised = PUBLISHED[example.name]
        for title, weights, (k, error) in (
            ("equal", "equal", equal),
            ("published", {row["feature"]: float(row[example.name]) for row in rows}, optimised),
            ("our genetic search", None, optimised),
        ):
            labels = mg.particle_competition(
                example.image, trimap, form="published", trimap=True, weights=weights, neighbours=k
            ).labels
            found = band_error(1 + (labels == 255), example)
            print(f"| {example.name} | {title} | {k} | {found:.2f} | {error:.2f} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed, published)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.data)
        print()
