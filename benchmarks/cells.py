"""Thresholds, `segment_blobs` and `cluster_blocks`."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from images import blobs, labelled_images, picture
from rows import Race, Score, print_table
from scipy import ndimage
from skimage import color, feature, filters, morphology, segmentation

import napari_micrograph as mg

# The settings, whether the peer is told to look for dark objects, and the target.
SETS = {
    "nuclei-fluorescence": ({}, False, 0.82),
    "nuclei-histology": ({}, True, 0.70),
    "cervical-smear": ({"objects": "dark", "diameter": 18}, True, 0.70),
}


def otsu_watershed(image: np.ndarray, dark: bool) -> np.ndarray:
    grey = color.rgb2gray(image) if image.ndim == 3 else image.astype(float)
    smooth = ndimage.gaussian_filter(-grey if dark else grey, 1)
    mask = ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))
    mask = morphology.remove_small_objects(mask, max_size=15)
    distance, markers = ndimage.distance_transform_edt(mask), np.zeros(mask.shape, int)
    peaks = feature.peak_local_max(distance, min_distance=7, exclude_border=False)
    markers[*peaks.T] = np.arange(1, len(peaks) + 1)
    return segmentation.watershed(-distance, markers, mask=mask)


def scores(data: Path) -> Iterator[Score]:
    for name, (settings, dark, target) in SETS.items():
        table = [
            [
                mg.object_f1(x, mask)
                for x in (mg.segment_blobs(image, **settings), otsu_watershed(image, dark))
            ]
            for _, image, mask in labelled_images(data / name)
        ]
        ours, peer = np.mean(table, axis=0)
        given = "".join(f", `{setting}={value!r}`" for setting, value in settings.items())
        job = f"`segment_blobs`, {len(table)} of `{name}`{given}"
        yield Score(job, "object F1", ours, {"Otsu + watershed": peer}, target)


def tissue() -> None:
    samples = [mg.two_cell_tissue(seed=seed) for seed in range(100, 110)]

    def row(method: str) -> tuple:
        pairs = [(mg.cluster_blocks(x.data, method=method), truth.data) for x, truth in samples]
        three = sum(found.max() == 3 for found, _ in pairs)
        accuracy = np.mean([found == truth for found, truth in pairs])
        return method, f"{three} of {len(pairs)}", accuracy

    header = "`cluster_blocks` | Three classes found | Pixel accuracy"
    print_table(header, map(row, ("kmeans", "top_down", "agglomerative")))


def races(data: Path | None) -> Iterator[Race]:
    from doxapy import Binarization
    from sklearn.mixture import GaussianMixture

    image, deep = picture(), picture(np.uint16)
    small = image[:1024, :1024].copy()
    three = 50 + 60 * np.digitize(blobs(1024, 8), [0, 1]) + 16 * blobs(1024, 0.5, seed=1)
    three = three.clip(0, 255).astype(np.uint8)
    # The peer's time grows steeply with the number of grey levels, so all 256 are in use.
    full = np.interp(image, np.percentile(image, [0.1, 99.9]), (0, 255)).astype(np.uint8)
    full = np.clip(full + np.random.default_rng(0).integers(-2, 3, full.shape), 0, 255).astype("u1")

    def sauvola() -> None:
        peer = Binarization(Binarization.Algorithms.SAUVOLA)
        peer.initialize(image)
        peer.to_binary(np.empty_like(image), {"window": 51, "k": 0.2})

    yield Race(
        "Otsu, 16-bit",
        lambda: mg.threshold(deep),
        "OpenCV",
        lambda: cv2.threshold(deep, 0, 1, cv2.THRESH_OTSU),
        0.8,
    )
    yield Race(
        "Otsu, 5 classes",
        lambda: mg.threshold(full, classes=5),
        "scikit-image",
        lambda: np.digitize(full, filters.threshold_multiotsu(full, 5)),
        100,
    )
    yield Race(
        "mixture of 3, 1 MP",
        lambda: mg.threshold(three, method="mixture", classes=3),
        "scikit-learn",
        lambda: GaussianMixture(3, random_state=0).fit_predict(three.reshape(-1, 1) / 1.0),
        100,
    )
    yield Race(
        "Sauvola, window 51", lambda: mg.adaptive_threshold(image, window=51), "doxapy", sauvola, 2
    )
    yield Race(
        "sliding Otsu, window 51, 1 MP",
        lambda: mg.adaptive_threshold(small, method="otsu", window=51),
        "scikit-image",
        lambda: small > filters.rank.otsu(small, np.ones((51, 51))),
        4,
    )
