"""Filters, automata and agents."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from images import labelled_images, picture
from rows import Race, print_table
from scipy import ndimage
from skimage import color, feature, filters, segmentation, util

import napari_micrograph as mg

SEEDS = range(100, 110)


def races(data: Path | None) -> Iterator[Race]:
    yield from _against_opencv()
    yield from _against_others()


def _against_opencv() -> Iterator[Race]:
    image = picture()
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


def users_popovici(cell: Any, around: Any, delta: int) -> None:
    for other in around.state:
        if abs(other - cell.state) >= delta:
            return
    cell.state = 0


def _against_others() -> Iterator[Race]:
    image = picture()
    small, deep = image[:1024, :1024].copy(), picture(np.uint16)[:1024, :1024].copy()
    own = partial(mg.Automaton(users_popovici, neighbourhood="von_neumann").run, image, delta=30)
    built_in = partial(mg.ca_edges, image, delta=30)
    assert np.array_equal(own().cells, built_in())
    yield Race("a user's Popovici rule", own, "`ca_edges`", built_in, 0.5)
    for name, data, peer, settings in (
        ("canny", image, feature.canny, {"sigma": 2}),
        ("frangi", small, filters.frangi, {"sigmas": (1, 2, 4)}),
    ):
        job = f"`{name}`, {data.size >> 20} MP, with its estimates"
        ours = partial(getattr(mg, name), data, **settings)
        yield Race(job, ours, "scikit-image", partial(peer, data, **settings), 10)
    ours, peer = partial(mg.median, deep, radius=4), partial(ndimage.median_filter, deep, 9)
    yield Race("`median`, 9 × 9, 1 MP of 16 bits", ours, "SciPy", peer, None)
    weights = np.random.default_rng(0).normal(size=(5, 5))
    ours = partial(mg.convolve, image, kernel=weights)
    peer = partial(ndimage.convolve, image, weights, np.float32)
    yield Race("`convolve`, 5 × 5", ours, "SciPy", peer, None)


def agents() -> None:
    """An edge pixel is a feature within two pixels of a pore's true outline."""
    scenes = []
    for image, truth in (mg.xray_pores(seed=seed) for seed in SEEDS[:5]):
        near = ndimage.binary_dilation(segmentation.find_boundaries(truth.data), iterations=1)
        scenes.append((image.data, near & (mg.agent_marks(image.data).marks > 0)))

    def row(form: str, share: float, hops: int) -> tuple:
        visited, found = [], []
        for image, edge in scenes:
            settings = {"form": form, "start": "random", "share": share, "hops": hops}
            run = mg.agent_marks(image, history=True, **settings)
            visited.append(run.agents.any(axis=0).mean())
            found.append((run.marks[edge] > 0).mean())
        shares = (f"{share:.1%}", str(hops), f"{np.mean(visited):.1%}", f"{np.mean(found):.1%}")
        return form, *shares, f"{np.mean(found) / np.mean(visited):.1f}x"

    runs = [("mobile", share, 8) for share in (0.002, 0.005, 0.02, 0.05, 0.2)]
    runs += [("mobile", share, 0) for share in (0.02, 0.05)]
    runs += [("automaton", share, 8) for share in (0.002, 0.02)]
    header = "Form | Start share | Hops | Pixels visited | Edge found | Over blind sampling"
    print_table(header, (row(*run) for run in runs))


def marked_pores() -> None:
    markers: dict[str, Callable[[mg.Micrograph], Any]] = {
        "`gaussian`, then `ca_edges`": lambda image: mg.ca_edges(mg.gaussian(image), marks=True),
        "`agent_marks`": mg.agent_marks,
        "`agent_marks`, random start": partial(mg.agent_marks, start="random"),
        "`agent_marks`, automaton": partial(mg.agent_marks, form="automaton"),
    }
    samples = [mg.xray_pores(seed=seed) for seed in SEEDS]

    def row(name: str) -> tuple:
        scores = []
        for image, truth in samples:
            clusters = mg.cluster_marks(markers[name](image))
            found = mg.fill_outlines(mg.hulls(clusters), image)
            scores.append(mg.object_f1(found.data, truth.data))
        return name, np.mean(scores), min(scores)

    print_table("Marks | Mean F1 of the pores | Worst F1", map(row, markers))


def learning() -> None:
    def row(flipped: float) -> tuple:
        rule = mg.learn_rule(*mg.noisy_shapes(flipped=flipped)).rule
        cleaners = (
            np.asarray,
            partial(ndimage.median_filter, size=3),
            lambda image: mg.apply_rule(image, rule),
        )
        pairs = [mg.noisy_shapes(seed=seed, flipped=flipped) for seed in SEEDS]
        errors = [np.mean([(f(a.data) > 0) != b.data for a, b in pairs]) for f in cleaners]
        return f"{flipped:.0%}", *(f"{error:.2%}" for error in errors[1:]), str(rule.steps)

    header = "Pixels flipped | Wrong after a 3 × 3 median | Wrong after the learnt rule | Its steps"
    print_table(header, map(row, (0.02, 0.1, 0.2)))


def grey_images(folder: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    pairs = [(image, mask) for _, image, mask in labelled_images(folder)]
    pairs = pairs[:: -(-len(pairs) // 8)]
    return [(color.rgb2gray(i[..., :3]) if i.ndim == 3 else i, mask) for i, mask in pairs]


def outline_f1(edges: np.ndarray, mask: np.ndarray) -> float:
    """With a tolerance of two pixels."""
    found, true = edges > 0, segmentation.find_boundaries(mask)
    near = partial(ndimage.binary_dilation, iterations=2)
    precision = (found & near(true)).sum() / max(found.sum(), 1)
    recall = (true & near(found)).sum() / max(true.sum(), 1)
    return 2 * precision * recall / (precision + recall or 1)


def edges(data: Path) -> None:
    def opencv_canny(image: np.ndarray) -> np.ndarray:
        """The usual recipe: thresholds from Otsu's level of the intensities."""
        smooth = cv2.GaussianBlur(util.img_as_ubyte(image / image.max()), (0, 0), 1.5)
        level = cv2.threshold(smooth, 0, 1, cv2.THRESH_OTSU)[0]
        return cv2.Canny(smooth, level / 2, level)

    def row(name: str) -> tuple:
        pairs = grey_images(data / name)
        finders = (mg.canny, feature.canny, partial(feature.canny, sigma=1.5), opencv_canny)
        return name, *(np.mean([outline_f1(f(i), mask) for i, mask in pairs]) for f in finders)

    sets = ("nuclei-fluorescence", "nuclei-histology", "uhcs-particles", "nasa-superalloy")
    header = "Outline F1 | `canny` | scikit-image | scikit-image, σ 1.5 | OpenCV with Otsu"
    print_table(header, map(row, (*sets, "xray-sandstone", "blood-smear")))


def ridges(data: Path) -> None:
    from sklearn.metrics import average_precision_score

    def row(name: str) -> tuple:
        pairs = [(i, mask.ravel() == 1) for i, mask in grey_images(data / name) if mask.any()]
        finders = (mg.frangi, filters.frangi, partial(filters.frangi, sigmas=(1, 2, 4)))
        score = average_precision_score
        return name, *(np.mean([score(mask, f(i).ravel()) for i, mask in pairs]) for f in finders)

    header = "Average precision of cracks | `frangi` | scikit-image | scikit-image, our scales"
    print_table(header, map(row, ("crackforest", "nasa-ebc-cracks")))
