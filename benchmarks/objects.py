"""Time each method beside its peer: ``python benchmarks/speed.py [GROUP ...]``."""

import sys
from collections.abc import Iterator
from functools import partial

import cv2
import dask.array as da
import numpy as np
import pandas as pd
from timing import Race, print_races

import napari_micrograph as mg


def blobs(side: int, width: float, seed: int = 0) -> np.ndarray:
    """A smooth random field with unit deviation."""
    noise = np.random.default_rng(seed).standard_normal((side, side), np.float32)
    field = cv2.GaussianBlur(noise, (0, 0), width)
    return field / field.std()


def picture(dtype: type = np.uint8) -> np.ndarray:
    grey = 0.3 + 0.35 * (blobs(4096, 4) > 1) + 0.05 * blobs(4096, 0.5, seed=1)
    return (grey.clip(0, 1) * np.iinfo(dtype).max).astype(dtype)


def filters() -> Iterator[Race]:
    image, deep = picture(), picture(np.uint16)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))

    def sobel() -> np.ndarray:
        return cv2.magnitude(cv2.Sobel(image, cv2.CV_32F, 1, 0), cv2.Sobel(image, cv2.CV_32F, 0, 1))

    def popovici() -> np.ndarray:
        rise, fall = (
            cv2.subtract(cv2.dilate(image, cross), image),
            cv2.subtract(image, cv2.erode(image, cross)),
        )
        return cv2.bitwise_and(image, cv2.compare(cv2.max(rise, fall), 30, cv2.CMP_GE))

    yield Race("`sobel`", lambda: mg.sobel(image), "OpenCV", sobel, 2)
    blur = partial(mg.gaussian, image, sigma=3)
    taps = cv2.getGaussianKernel(25, 3, cv2.CV_32F)
    same = partial(cv2.sepFilter2D, image, cv2.CV_32F, taps, taps)  # its fastest way to our result
    yield Race("`gaussian`, σ 3", blur, "OpenCV, same float result", same, 0.8)
    rounded = partial(cv2.GaussianBlur, image, (0, 0), 3)
    yield Race("`gaussian`, σ 3", blur, "OpenCV, rounded to 8 bits", rounded, None)
    yield Race(
        "`ca_edges`, Popovici",
        lambda: mg.ca_edges(image, delta=30),
        "OpenCV morphology",
        popovici,
        2,
    )
    yield Race(
        "`ca_edges`, Wongthanavasu",
        lambda: mg.ca_edges(image, rule="wongthanavasu"),
        "OpenCV morphology",
        lambda: cv2.min(image, cv2.morphologyEx(image, cv2.MORPH_GRADIENT, cross)),
        2,
    )
    yield Race(
        "Otsu, 16-bit",
        lambda: mg.threshold(deep),
        "OpenCV",
        lambda: cv2.threshold(deep, 0, 1, cv2.THRESH_OTSU),
        0.8,
    )


def objects() -> Iterator[Race]:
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


def clusters() -> Iterator[Race]:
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
            lambda p=points, e=eps, m=least: mg.dbscan(p, eps=e, min_points=m),
            "`dbscan` package",
            lambda p=points, e=eps, m=least: DBSCAN(p, e, m),
            4,
        )


def _blobs_and_noise(random: np.random.Generator, ndim: int, side: int) -> np.ndarray:
    dense = random.uniform(0, side, (2000, 1, ndim)) + random.normal(0, 5, (2000, 450, ndim))
    noise = random.uniform(0, side, (100_000, ndim))
    return random.permutation(np.vstack([dense.reshape(-1, ndim), noise]))


def outlines() -> Iterator[Race]:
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
            lambda table=table: mg.hulls(table),
            "`concave_hull` package",
            lambda groups=groups: [concave_hull_indexes(group) for group in groups],
            2,
        )


GROUPS = {group.__name__: group for group in (filters, objects, clusters, outlines)}

if __name__ == "__main__":
    print_races(race for name in sys.argv[1:] or GROUPS for race in GROUPS[name]())
