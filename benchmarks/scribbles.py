"""`particle_competition` on photographs and micrographs."""

import csv
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import imageio.v3 as iio
import numpy as np
from images import labelled_images
from rows import Race, Score, print_header, print_row
from scipy import ndimage
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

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


def scores(data: Path) -> Iterator[Score]:
    def table(examples: Iterable[Example], score: Callable, peers: dict) -> np.ndarray:
        finders = (ours, *peers.values())
        return np.array([[score(f(e.image, e.scribbles), e) for f in finders] for e in examples])

    def means(rows: np.ndarray, peers: dict) -> tuple[float, dict[str, float]]:
        own, *others = rows.mean(axis=0)
        return own, dict(zip(peers, others, strict=True))

    job, peers = "`particle_competition`, ", {"GrabCut": grabcut, "nearest seed": nearest_seed}
    examples = list(photographs(data, "trimaps"))
    errors, named = table(examples, band_error, peers), [e.name in PUBLISHED for e in examples]
    for title, rows, target in (
        (f"{len(errors)} `grabcut` trimaps", errors, 3.7),
        ("of those teddy, person7 and sheep", errors[named], 1.86),
    ):
        measure = "error in the unknown band"
        yield Score(job + title, measure, *means(rows, peers), at_most=target, style="{:.2f}%")
    for strokes, target in (("scribbles", 0.91), ("scribbles-sparse", 0.75)):
        rows = table(photographs(data, strokes), iou, peers)
        yield Score(f"{job}`grabcut` {strokes}", "IoU of the object", *means(rows, peers), target)

    peers, sets = {"forest": forest}, []
    for folder in MICROGRAPHS:
        rows = table(micrographs(data, folder), mean_iou, peers)
        sets.append(rows.mean(axis=0))
        yield Score(f"{job}{len(rows)} of `{folder}`", "mean IoU", *means(rows, peers), sets[-1][1])
    yield Score(f"{job}mean of those sets", "mean IoU", *means(np.array(sets), peers), 0.66)


def races(data: Path) -> Iterator[Race]:
    def race(title: str, examples: Iterator[Example], peer: Segmenter, target: float) -> Race:
        _, image, scribbles, _ = next(islice(examples, 1, None))
        job = f"`particle_competition`, {title}, {image.shape[0]} × {image.shape[1]}"
        calls = [partial(segmenter, image, scribbles) for segmenter in (ours, peer)]
        return Race(job, calls[0], "GrabCut" if peer is grabcut else "forest", calls[1], target)

    for kind in ("trimaps", "scribbles", "scribbles-sparse"):
        yield race(f"`grabcut` {kind}", photographs(data, kind), grabcut, 0.5)
    for folder in MICROGRAPHS:
        yield race(f"`{folder}`", micrographs(data, folder), forest, 1)


def published(data: Path) -> None:
    with (data / "grabcut" / "published-weights.csv").open() as file:
        rows = list(csv.DictReader(file))
    print_header("Image | Weights | k | Our error in %, one run | Published, best of many")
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
            print_row([example.name, title, str(k), f"{found:.2f}", f"{error:.2f}"])
