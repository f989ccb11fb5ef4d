"""`cut_cluster_classify`, `measure_lamellae` and the `pearlite` recipe."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import cv2
import imageio.v3 as iio
import numpy as np
from images import labelled_images
from rows import Race, Score
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix

import napari_micrograph as mg
from napari_micrograph.measure.colony_seams import median_spacing


def matched_accuracy(labels: np.ndarray, truth: np.ndarray) -> float:
    shared = contingency_matrix(labels.ravel(), truth.ravel())
    return shared[linear_sum_assignment(shared, maximize=True)].sum() / labels.size


def gabor_kmeans(image: np.ndarray, classes: int) -> np.ndarray:
    """4 frequencies × 4 directions, log magnitude, blur with σ 12, z-scores, k-means."""
    spectrum = np.fft.fft2(image.astype(np.float32) - np.float32(image.mean()))
    fy, fx = np.meshgrid(
        *(np.fft.fftfreq(n).astype(np.float32) for n in image.shape), indexing="ij"
    )
    features = []
    for frequency in (0.05, 0.1, 0.2, 0.4):
        for y, x in frequency * np.array([(0, 1), (0.707, 0.707), (1, 0), (0.707, -0.707)], "f4"):
            gain = np.exp(-((fy - y) ** 2 + (fx - x) ** 2) / (2 * (0.28 * frequency) ** 2))
            energy = np.log(np.abs(np.fft.ifft2(spectrum * gain)) + 0.01)
            features.append(cv2.GaussianBlur(energy, (0, 0), 12).ravel())
    points = np.column_stack([(f - f.mean()) / f.std() for f in features])
    clusters = KMeans(classes, n_init=3, random_state=0).fit(points[::61])
    return clusters.predict(points).reshape(image.shape)


def scores(data: Path) -> Iterator[Score]:
    yield from _textures(data)
    yield from _simulated_spacings()
    yield from _real_spacings(data)
    yield from _recipe()


def _textures(data: Path) -> Iterator[Score]:
    outex = [pair for _, *pair in labelled_images(data / "outex-mosaics")]
    mosaics = [mg.texture_mosaic(seed=seed, pieces=3 + seed % 6) for seed in range(100, 130)]
    mosaics = [(image.data, truth.data) for image, truth in mosaics]
    for name, pairs, classes, target in [
        ("`outex-mosaics`, `classes=5`", outex, 5, 0.975),
        ("`outex-mosaics`, classes not given", outex, None, 0.93),
        ("brick, grass and gravel, `classes=3`", mosaics, 3, 0.93),
    ]:
        ours = [matched_accuracy(mg.cut_cluster_classify(i, classes=classes), t) for i, t in pairs]
        peer = [matched_accuracy(gabor_kmeans(i, classes), t) for i, t in pairs if classes]
        peers = {"Gabor + k-means": np.mean(peer)} if peer else {}
        measure = f"pixel accuracy (worst of {len(ours)}: {min(ours):.3f})"
        yield Score(f"`cut_cluster_classify`, {name}", measure, np.mean(ours), peers, target)


def _simulated_spacings() -> Iterator[Score]:
    errors = []
    for spacing, seed in product((5, 8, 12, 20, 29), range(100, 104)):
        steel = mg.pearlite_steel(seed=seed, spacing=spacing, grains=6, noise=25)
        found, labels, *_ = mg.measure_lamellae(steel.image.data)
        spacings = np.append(np.inf, found["spacing_px"])[labels]
        measured = ndimage.median(spacings, steel.truth.data, steel.colonies["label"])
        errors += list(np.abs(measured / steel.colonies["spacing_px"] - 1))
    job = f"`measure_lamellae`, {len(errors)} noisy simulated colonies, periods 5 to 41 px"
    yield Score(job, "worst error of the spacing", max(errors), at_most=0.02, style="{:.2%}")


def _real_spacings(data: Path) -> Iterator[Score]:
    def spacing(image: np.ndarray) -> float:
        return median_spacing(mg.measure_lamellae(image).colonies)

    images = [iio.imread(p).astype(float) for p in sorted(data.glob("uhcs-pearlite/images/*"))]
    before = np.array([spacing(image) for image in images])
    changes = {
        "turned by 30°": lambda i: spacing(ndimage.rotate(i, 30, cval=np.nan)),
        "resized by 0.7": lambda i: (
            spacing(cv2.resize(i, None, None, 0.7, 0.7, cv2.INTER_AREA)) / 0.7
        ),
    }
    for name, changed in changes.items():
        change = np.abs([changed(image) for image in images] / before - 1)
        job = f"`measure_lamellae`, `uhcs-pearlite` {name}"
        measure = f"median change of the spacing (worst of {len(change)}: {change.max():.0%})"
        yield Score(job, measure, np.median(change), at_most=0.05, style="{:.1%}")


def _recipe() -> Iterator[Score]:
    samples = [
        mg.pearlite_steel(seed=seed, pearlite=seed % 5 / 5 + 0.2) for seed in range(100, 120)
    ]
    rows = [mg.run_recipe("pearlite", s.image)["summary"].result.iloc[0] for s in samples]
    for name in ("pearlite_fraction", "ferrite_in_pearlite"):
        errors = [100 * abs(r[name] - getattr(s, name)) for r, s in zip(rows, samples, strict=True)]
        job = f"`pearlite` recipe, {len(errors)} simulated steels"
        yield Score(job, f"worst error of `{name}`", max(errors), at_most=2, style="{:.1f} points")


def races(data: Path) -> Iterator[Race]:
    _, image, _ = next(labelled_images(data / "outex-mosaics"))
    yield Race(
        "`cut_cluster_classify`, 512²",
        lambda: mg.cut_cluster_classify(image, classes=5),
        "Gabor + k-means",
        lambda: gabor_kmeans(image, 5),
        0.5,
    )
