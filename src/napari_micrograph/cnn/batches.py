"""Random crops of the training images, varied so that the network carries over to others."""

from typing import NamedTuple

import cv2
import numpy as np

from napari_micrograph.cnn.layouts import WINDOW
from napari_micrograph.cnn.model import PixelClassifier
from napari_micrograph.cnn.prediction import Part, gaps_filled
from napari_micrograph.cnn.targets import IGNORED, PRESUMED, Lesson
from napari_micrograph.core import InputError, current_job

SIDE, CROPS = 96, 6
_WINDOWS = 256
_VALIDATION_BATCHES = 6
_MOST_PLACES = 4000  # per patch and class
_LOG_ZOOM, _LOG_SHRINK = 0.25, 0.7
_FAINTEST, _FADED_SHIFT = 0.45, 0.7
# How much brightness and contrast vary beyond what the planes show. One plane shows nothing.
_JITTER_OF_ONE, _JITTER_OF_SEVERAL = 0.2, 0.03
_TURNED = 0.3  # the share of crops that are turned; the others keep what is up and down


class Batch(NamedTuple):
    images: np.ndarray
    targets: np.ndarray


class Places:
    """A sample of each class's pixels, from which crops are drawn."""

    def __init__(self, lessons: list[Lesson], part: str, stride: int, random: np.random.Generator):
        self._random = random
        found: dict[int, list[tuple[np.ndarray, int]]] = {}
        for number, lesson in enumerate(lessons):
            current_job().check()
            y, x = lesson.patch.core
            targets = getattr(lesson, part)[y, x][::stride, ::stride]
            for target in range(PRESUMED, targets.max(initial=IGNORED) + 1):
                if target != IGNORED and len(flat := np.flatnonzero(targets == target)):
                    rows, columns = np.divmod(random.choice(flat, _MOST_PLACES), targets.shape[1])
                    places = [
                        [number] * len(rows),
                        y.start + rows * stride,
                        x.start + columns * stride,
                    ]
                    found.setdefault(target, []).append((np.array(places, np.int32).T, len(flat)))
        self.areas = {target: sum(area for _, area in found[target]) for target in sorted(found)}
        self._places = [places for target in self.areas for places, _ in found[target]]
        # Half of the draws go by area and half by class, so that rare classes are seen.
        total = sum(self.areas.values())
        self._chances = [
            (area / total + area / self.areas[target] / len(found)) / 2
            for target in self.areas
            for _, area in found[target]
        ]

    def draw(self, count: int) -> list[list[int]]:
        """For each crop, the number of its lesson and a pixel's row and column there."""
        groups = self._random.choice(len(self._places), count, p=self._chances)
        rows = self._random.integers(_MOST_PLACES, size=count)
        return [self._places[group][row].tolist() for group, row in zip(groups, rows, strict=True)]


class Batches:
    """Makes the batches for training and validating `model`."""

    def __init__(self, lessons: list[Lesson], model: PixelClassifier, stride: int, seed: int):
        self._lessons, self._model = lessons, model
        self._random = np.random.default_rng(seed)
        self.places = Places(lessons, "taught", stride, self._random)
        if not self.places.areas:
            raise InputError("No labelled pixel lies on the stride's grid. Use a smaller stride.")
        self._means, self._jitter = self._lighting()

    def training(self) -> Batch:
        if self._model.network == "published":
            return _stacked([self._window(*place) for place in self.places.draw(_WINDOWS)])
        return _stacked([self._varied(*place) for place in self.places.draw(CROPS)])

    def validation(self) -> list[Batch]:
        places = Places(self._lessons, "held", 1, self._random)
        return [
            _stacked([self._crop(n, y, x, SIDE, "held") for n, y, x in places.draw(CROPS)])
            for _ in range(_VALIDATION_BATCHES if places.areas else 0)
        ]

    def _window(self, number: int, y: int, x: int) -> Batch:
        lesson = self._lessons[number]
        box = [slice(centre - WINDOW // 2, centre + WINDOW // 2) for centre in (y, x)]
        if np.isnan(window := self._pixels(lesson, box)).any():
            wider = [slice(centre - WINDOW, centre + WINDOW) for centre in (y, x)]
            middle = slice(WINDOW // 2, -WINDOW // 2)
            window = gaps_filled(self._pixels(lesson, wider))[middle, middle]
        return Batch(window, lesson.taught[y : y + 1, x : x + 1])

    def _varied(self, number: int, y: int, x: int) -> Batch:
        random = self._random
        # Half of the crops keep their exact pixels, which resizing would blur.
        is_changed = random.integers(2)
        # People outline the clear objects, and want the small and faint ones found too.
        fades = is_changed and PRESUMED in self.places.areas
        log_zoom = random.uniform(-_LOG_ZOOM, _LOG_SHRINK if fades else _LOG_ZOOM)
        side = round(SIDE * np.exp(log_zoom * is_changed))
        y, x = (centre + round(random.uniform(-0.4, 0.4) * side) for centre in (y, x))
        image, target = self._crop(number, y, x, side, "taught")
        exact = image
        if side != SIDE:
            image = np.dstack(
                [cv2.resize(plane, (SIDE, SIDE)) for plane in image.transpose(2, 0, 1)]
            )
            nearest = ((np.arange(SIDE) + 0.5) * side / SIDE).astype(int)
            target = np.where(np.isnan(image[..., 0]), IGNORED, target[nearest][:, nearest])
        if fades:
            image = _faded(image, _noise(exact), random)
        mean, (shift, log_gain) = self._means[number], random.normal(0, self._jitter).tolist()
        image = (image - mean) * np.float32(np.exp(log_gain)) + (mean + shift)
        turns, step = int(random.integers(4)) * (random.random() < _TURNED), random.choice([-1, 1])
        return Batch(np.rot90(image, turns)[:, ::step], np.rot90(target, turns)[:, ::step])

    def _crop(self, number: int, y: int, x: int, side: int, part: str) -> Batch:
        lesson = self._lessons[number]
        sides = zip((y, x), lesson.taught.shape, strict=True)
        starts = [max(0, min(centre - side // 2, length - side)) for centre, length in sides]
        box = [slice(start, start + side) for start in starts]
        return Batch(
            self._pixels(lesson, box), Part(getattr(lesson, part), (0, 0)).cut(box, IGNORED)
        )

    def _pixels(self, lesson: Lesson, box: list[slice]) -> np.ndarray:
        y, x = (slice(max(0, side.start), side.stop) for side in box)
        return Part(self._model.normalised(lesson.patch.pixels[y, x]), (y.start, x.start)).cut(box)

    def _lighting(self) -> tuple[list[float], np.ndarray]:
        """Each lesson's mean, and how much to vary brightness and contrast: as the planes do."""
        samples: dict[tuple[int, int], list[np.ndarray]] = {}
        for patch, _, _ in self._lessons:
            values = self._model.normalised(patch.pixels[patch.core][::3, ::3])
            samples.setdefault(patch.plane, []).append(values[~np.isnan(values)])
        planes = {plane: np.concatenate(parts) for plane, parts in samples.items()}
        moments = {
            plane: (values.mean(), np.log(max(values.std(), 0.1))) if len(values) else (0, 0)
            for plane, values in planes.items()
        }
        means = [float(moments[lesson.patch.plane][0]) for lesson in self._lessons]
        least = _JITTER_OF_ONE if len(planes) == 1 else _JITTER_OF_SEVERAL
        return means, np.hypot(least, np.std(list(moments.values()), axis=0))


def _noise(image: np.ndarray) -> np.ndarray:
    """Per channel the median step between neighbours, which is about the noise's deviation."""
    steps = np.abs(np.diff(image, axis=0)).reshape(-1, image.shape[-1])
    steps = steps[~np.isnan(steps[:, 0])][::5]
    return np.median(steps, axis=0) if len(steps) else np.zeros(image.shape[-1], np.float32)


def _faded(image: np.ndarray, noise: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Less contrast on another grey level, topped up to that much noise."""
    kept = random.uniform(_FAINTEST, 1)
    missing = np.sqrt((noise**2 - (kept * _noise(image)) ** 2).clip(0))
    mean = np.nansum(image, axis=(0, 1)) / max(1, int(np.isfinite(image[..., 0]).sum()))
    level = mean + np.float32(random.normal(0, _FADED_SHIFT))
    return level + kept * (image - mean) + missing * random.standard_normal(image.shape, np.float32)


def _stacked(crops: list[Batch]) -> Batch:
    return Batch(*(np.stack(parts) for parts in zip(*crops, strict=True)))
