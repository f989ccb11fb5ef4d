"""Score and time the texture methods: ``python benchmarks/texture.py --data FOLDER [--speed]``.

The folder holds ``outex-mosaics`` and ``uhcs-pearlite``.
"""

import sys
from pathlib import Path

import cv2
import imageio.v3 as iio
import numpy as np
from accuracy import data_folder, labelled_images
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix
from timing import Race, print_races

import napari_micrograph as mg
from napari_micrograph.measure.pearlite import median_spacing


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


def textures(data: Path) -> None:
    outex = [pair for _, *pair in labelled_images(data / "outex-mosaics")]
    mosaics = [mg.texture_mosaic(seed=seed, pieces=3 + seed % 6) for seed in range(100, 130)]
    mosaics = [(image.data, truth.data) for image, truth in mosaics]
    print("| Images | Classes | Mean accuracy | Worst | Gabor + k-means | Target |")
    print("|---|---|--:|--:|--:|--:|")
    for name, pairs, classes, target in [
        ("Outex mosaics", outex, 5, 0.975),
        ("Outex mosaics", outex, None, 0.93),
        ("Brick, grass and gravel", mosaics, 3, 0.93),
    ]:
        ours = [matched_accuracy(mg.cut_cluster_classify(i, classes=classes), t) for i, t in pairs]
        peer = classes and np.mean(
            [matched_accuracy(gabor_kmeans(i, classes), t) for i, t in pairs]
        )
        print(
            f"| {name} | {classes or 'estimated'} | {np.mean(ours):.3f} | {min(ours):.3f} "
            f"| {f'{peer:.3f}' if peer else ''} | {target} |"
        )


def simulated_spacings() -> None:
    print("| Periods, px | Colonies | Mean error | Worst error | Target |\n|---|--:|--:|--:|--:|")
    for spacing in (5, 8, 12, 20, 29):
        errors = []
        for seed in range(100, 104):
            steel = mg.pearlite_steel(seed=seed, spacing=spacing, grains=6, noise=25)
            found, labels, *_ = mg.measure_lamellae(steel.image.data)
            spacings = np.append(np.inf, found["spacing_px"])[labels]
            measured = ndimage.median(spacings, steel.truth.data, steel.colonies["label"])
            errors += list(np.abs(measured / steel.colonies["spacing_px"] - 1))
        print(
            f"| {spacing} to {1.4 * spacing:.0f} | {len(errors)} | {np.mean(errors):.2%} "
            f"| {max(errors):.2%} | 2% |"
        )


def real_spacings(data: Path) -> None:
    def spacing(image: np.ndarray) -> float:
        return median_spacing(mg.measure_lamellae(image).colonies)

    images = [iio.imread(p).astype(float) for p in sorted(data.glob("uhcs-pearlite/images/*"))]
    before = np.array([spacing(image) for image in images])
    changes = {
        "Turned by 30°": lambda i: spacing(ndimage.rotate(i, 30, cval=np.nan)),
        "Resized by 0.7": lambda i: (
            spacing(cv2.resize(i, None, None, 0.7, 0.7, cv2.INTER_AREA)) / 0.7
        ),
    }
    print("| Real pearlite | Median change of spacing | Worst | Target |\n|---|--:|--:|--:|")
    for name, measure in changes.items():
        change = np.abs([measure(image) for image in images] / before - 1)
        print(f"| {name} | {np.median(change):.1%} | {change.max():.1%} | 5% |")


def recipe() -> None:
    samples = [
        mg.pearlite_steel(seed=seed, pearlite=seed % 5 / 5 + 0.2) for seed in range(100, 120)
    ]
    rows = [mg.run_recipe("pearlite", s.image)["summary"].result.iloc[0] for s in samples]
    print("| `pearlite` recipe | Mean error, points | Worst | Target |\n|---|--:|--:|--:|")
    for name in ("pearlite_fraction", "ferrite_in_pearlite"):
        errors = [100 * abs(r[name] - getattr(s, name)) for r, s in zip(rows, samples, strict=True)]
        print(f"| `{name}` | {np.mean(errors):.1f} | {max(errors):.1f} | 2 |")


def speed(data: Path) -> None:
    _, image, _ = next(labelled_images(data / "outex-mosaics"))
    race = Race(
        "`cut_cluster_classify`, 512²",
        lambda: mg.cut_cluster_classify(image, classes=5),
        "Gabor + k-means",
        lambda: gabor_kmeans(image, 5),
        0.5,
    )
    print_races([race])


if __name__ == "__main__":
    folder = data_folder()
    if "--speed" not in sys.argv:
        for part in (
            lambda: textures(folder),
            simulated_spacings,
            lambda: real_spacings(folder),
            recipe,
        ):
            part()
            print(flush=True)
    speed(folder)
