"""The CNN beside a random forest, and on simulated pores. targets.py prints these rows."""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
from images import labelled_images
from rows import Race, Score
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

import napari_micrograph as mg

SETS = ("crackforest", "nasa-ebc-cracks", "xray-sandstone", "uhcs-steel")
Classifier = Callable[[np.ndarray], np.ndarray]


class Trained(NamedTuple):
    classify: Classifier
    seconds: float


def split(folder: Path, *, test: bool) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Every third image tests. The labels count from 1, and 0 is not scored."""
    chosen = [row for n, row in enumerate(labelled_images(folder), 1) if (n % 3 == 0) == test]
    return [row[1] for row in chosen], [np.where(row[2] == 255, 0, row[2] + 1) for row in chosen]


def cnn(images: list[np.ndarray], labels: list[np.ndarray]) -> Classifier:
    # Each training's time includes compiling.
    jax.config.update("jax_enable_compilation_cache", False)
    jax.clear_caches()
    model = mg.train_pixel_classifier(images, labels)
    return lambda image: mg.classify_pixels(image, model).labels


def forest(images: list[np.ndarray], labels: list[np.ndarray]) -> Classifier:
    def features(image: np.ndarray) -> np.ndarray:
        axis = -1 if image.ndim == 3 else None
        found = multiscale_basic_features(image, sigma_min=1, sigma_max=16, channel_axis=axis)
        return found.reshape(-1, found.shape[-1])

    random, rows, classes = np.random.default_rng(0), [], []
    for image, painted in zip(images, labels, strict=True):
        pixels = random.choice(np.flatnonzero(painted), 100_000 // len(images), replace=False)
        rows.append(features(image)[pixels])
        classes.append(painted.flat[pixels])
    trees = RandomForestClassifier(50, max_depth=12, n_jobs=-1, random_state=0)
    trees.fit(np.vstack(rows), np.hstack(classes))
    return lambda image: trees.predict(features(image)).reshape(image.shape[:2])


@cache
def trained(train: Callable[..., Classifier], folder: Path) -> Trained:
    examples = split(folder, test=False)
    start = time.perf_counter()
    return Trained(train(*examples), time.perf_counter() - start)


def mean_iou(classify: Classifier, folder: Path) -> float:
    images, labels = split(folder, test=True)
    found = np.concatenate([classify(i)[own > 0] for i, own in zip(images, labels, strict=True)])
    true = np.concatenate([own[own > 0] for own in labels])
    pairs = ((found == value, true == value) for value in np.unique(true))
    return np.mean([np.sum(a & b) / np.sum(a | b) for a, b in pairs])


def pore_scores() -> Iterator[Score]:
    """Trained on 15 outlines in one radiograph, and tested on the 600 pores of ten others."""
    image, polygons, _ = mg.xray_training()
    model = mg.train_pixel_classifier(image, polygons)
    finders = (
        lambda image: mg.label_objects(mg.classify_pixels(image, model).labels).data,
        lambda image: mg.run_recipe("pores", image)["labels"].result.data,
    )
    f1, faint_found = [], []
    for seed in range(1, 11):
        image, _, truth = mg.xray_training(seed=seed)
        found = [find(image) for find in finders]
        f1.append([mg.object_f1(labels, truth) for labels in found])
        # A pore's contrast grows with its size.
        faintest = 1 + np.bincount(truth.data.ravel())[1:].argsort()[:15]
        faint_found += [[matches(labels, truth.data == n) for labels in found] for n in faintest]
    job = "`classify_pixels` from polygons, simulated X-rays"
    (ours, peer), (our_share, peer_share) = np.mean(f1, axis=0), np.mean(faint_found, axis=0)
    yield Score(job, "object F1", ours, {"recipe `pores`": peer}, at_least=0.95)
    yield Score(job, "faintest quarter found", our_share, {"recipe `pores`": peer_share})


def matches(labels: np.ndarray, pore: np.ndarray) -> bool:
    candidates = (labels == n for n in np.unique(labels[pore]) if n)
    return any(2 * np.sum(found & pore) > np.sum(found | pore) for found in candidates)


def scores(data: Path) -> Iterator[Score]:
    table = []
    for name in SETS:
        ours, peer = (
            mean_iou(trained(t, data / name).classify, data / name) for t in (cnn, forest)
        )
        table.append((ours, peer))
        job = f"`classify_pixels`, `{name}`"
        yield Score(job, "mean IoU", ours, {"forest": peer}, at_least=peer - 0.02)
    ours, peer = np.mean(table, axis=0)
    yield Score(
        "`classify_pixels`, mean of sets", "mean IoU", ours, {"forest": peer}, at_least=0.69
    )
    yield from pore_scores()


def races(data: Path) -> Iterator[Race]:
    for name in SETS:
        ours, peer = (trained(train, data / name) for train in (cnn, forest))
        image = split(data / name, test=True)[0][0]
        job = f"`classify_pixels`, `{name}`, {image.shape[0]} × {image.shape[1]}"
        yield Race(job, partial(ours.classify, image), "forest", partial(peer.classify, image), 2)
        yield Race(f"CNN training, `{name}`", ours.seconds, "forest", peer.seconds, 0.2)
