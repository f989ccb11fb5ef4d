"""Labelling, measuring, DBSCAN and hulls, and the recipes made of them."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
from images import blobs, labelled_images, picture
from rows import Race, print_table
from scipy import ndimage
from skimage.filters import threshold_otsu

import napari_micrograph as mg


def races(data: Path | None) -> Iterator[Race]:
    yield from _labels()
    yield from _clusters()
    yield from _outlines()


def _labels() -> Iterator[Race]:
    from dask_image.ndmeasure import label
    from skimage.measure import regionprops_table

    chunked = da.from_array(blobs(4096, 4) > 1, 1024)
    yield Race(
        "`label_objects`, 1024² chunks",
        lambda: mg.label_objects(chunked).compute(),
        "dask-image",
        lambda: label(chunked, np.ones((3, 3)))[0].compute(),
        15,
    )
    labels, image = mg.label_objects(blobs(2048, 1.46) > 1), picture()[:2048, :2048]
    six = ("label", "area", "centroid", "perimeter", "axis_major_length", "intensity_mean")
    yield Race(
        f"`measure_objects`, {labels.max():,} objects in 4 MP",
        lambda: mg.measure_objects(labels, image),
        "`regionprops_table`, six properties",
        lambda: regionprops_table(labels, image, six),
        100,
    )


def _clusters() -> Iterator[Race]:
    from dbscan import DBSCAN

    random = np.random.default_rng(0)
    clouds = {
        "marked pixels": (np.argwhere(blobs(4096, 3) > 1.65).astype(float, order="C"), 2.5, 5),
        "points in blobs and noise": (_blobs_and_noise(random, 2, 4096), 3.0, 10),
        "points in blobs and noise, 3D": (_blobs_and_noise(random, 3, 600), 3.0, 10),
        "uniform points": (random.uniform(0, 1000, (1_000_000, 2)), 1.2, 5),
    }
    for name, (points, eps, least) in clouds.items():
        yield Race(
            f"`dbscan`, {len(points):,} {name}",
            partial(mg.dbscan, points, eps=eps, min_points=least),
            "`dbscan` package",
            partial(DBSCAN, points, eps, least),
            4,
        )


def _blobs_and_noise(random: np.random.Generator, ndim: int, side: int) -> np.ndarray:
    dense = random.uniform(0, side, (2000, 1, ndim)) + random.normal(0, 5, (2000, 450, ndim))
    noise = random.uniform(0, side, (100_000, ndim))
    return random.permutation(np.vstack([dense.reshape(-1, ndim), noise]))


def _outlines() -> Iterator[Race]:
    from concave_hull import concave_hull_indexes

    random = np.random.default_rng(0)
    scattered = random.uniform(0, 4096, (11_500, 1, 2)) + random.normal(0, 3, (11_500, 70, 2))
    tables = {
        "pixels": mg.dbscan(np.argwhere(blobs(4096, 4) > 1.5), eps=1.5, min_points=3),
        "scattered points": pd.DataFrame(scattered.reshape(-1, 2), columns=["y", "x"]).assign(
            cluster=np.repeat(range(11_500), 70)
        ),
    }
    for name, table in tables.items():
        # The peer gets its clusters ready-made, and is not asked for polygons or sizes.
        points = table[["y", "x"]].to_numpy()
        groups = [points[rows] for n, rows in table.groupby("cluster").indices.items() if n >= 0]
        yield Race(
            f"concave `hulls`, {len(groups):,} clusters of {name}",
            partial(mg.hulls, table),
            "`concave_hull` package",
            lambda groups=groups: [concave_hull_indexes(group) for group in groups],
            2,
        )


def components(mask: np.ndarray) -> np.ndarray:
    return ndimage.label(mask, np.ones((3, 3)))[0]


def otsu_objects(image: np.ndarray) -> np.ndarray:
    """The usual first attempt: blur, Otsu's threshold, fill holes, label."""
    smooth = ndimage.gaussian_filter(image.astype(float), 1)
    return components(ndimage.binary_fill_holes(smooth > threshold_otsu(smooth)))


def particles(data: Path) -> None:
    def count(labels: np.ndarray) -> int:
        return int((np.bincount(labels.ravel())[1:] >= 20).sum())

    def row(name: str, image: np.ndarray, mask: np.ndarray) -> list[str]:
        truth = components(mask)
        found = (mg.run_recipe("particles", image)["labels"].result, otsu_objects(image))
        cells = [f"{count(labels)} ({count(labels) / count(truth):.2f}x)" for labels in found]
        cells += [f"{mg.object_f1(labels, truth):.2f}" for labels in found]
        cells += [
            f"{np.sum((x > 0) & (mask > 0)) / np.sum((x > 0) | (mask > 0)):.2f}" for x in found
        ]
        return [name, str(count(truth)), *cells]

    header = "Image | Particles in the mask | Ours | Otsu | Our F1 | Otsu's | Our IoU | Otsu's"
    print_table(header, (row(*item) for item in labelled_images(data / "uhcs-particles")))


def pores() -> None:
    finders = {
        "`pores` recipe": lambda image: mg.run_recipe("pores", image)["labels"].result,
        "`edges` recipe": lambda image: mg.run_recipe("edges", image)["labels"].result,
        "Otsu": lambda image: otsu_objects(-image.astype(float)),
    }
    samples = [mg.xray_pores(seed=seed) for seed in range(100, 120)]

    def row(name: str) -> tuple:
        pairs = [(finders[name](image.data), truth.data) for image, truth in samples]
        scores = [mg.object_f1(*pair) for pair in pairs]
        ratios = [np.count_nonzero(found) / np.count_nonzero(truth) for found, truth in pairs]
        return name, np.mean(scores), min(scores), f"{min(ratios):.2f} to {max(ratios):.2f}"

    print_table("Method | Mean F1 | Worst F1 | Porosity over the truth", map(row, finders))
