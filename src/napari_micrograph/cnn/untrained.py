"""The model that a training starts from: a new one, or an earlier one with any new classes."""

from dataclasses import replace

import numpy as np

from napari_micrograph.cnn.examples import BACKGROUND, Example
from napari_micrograph.cnn.layouts import initial_weights, layers, packed, unpacked, weight_count
from napari_micrograph.cnn.matching import gain_to, levels_of
from napari_micrograph.cnn.model import PixelClassifier
from napari_micrograph.cnn.patches import Patch, rescaled
from napari_micrograph.core import current_job


def common_pixel_size(
    examples: list[Example], start: PixelClassifier | None
) -> tuple[float | None, str]:
    """That of the earlier model, or else the middle one of the images'."""
    if start:
        return start.pixel_size, start.unit
    sizes = sorted((e.image.pixel_size["X"], e.image.unit) for e in examples if e.image.pixel_size)
    return sizes[len(sizes) // 2] if sizes else (None, "um")


def matched(patches: list[Patch], zooms: list[float], start: PixelClassifier | None) -> list[Patch]:
    """All patches at one bit depth and pixel size."""
    levels = {
        number: levels_of(patch.pixels for patch in patches if patch.plane[0] == number)
        for number in sorted({patch.plane[0] for patch in patches})
    }
    by_brightness = sorted(levels.values(), key=lambda quantiles: quantiles[-1])
    known = start.levels if start else by_brightness[len(levels) // 2]
    out = []
    for patch in patches:
        current_job().check()
        number = patch.plane[0]
        out.append(rescaled(patch, gain_to(known, levels[number]), zooms[number]))
    return out


def new_model(
    patches: list[Patch], network: str, pixel_size: tuple[float | None, str]
) -> PixelClassifier:
    """A model that knows the images' normalisation, and no class yet."""
    channels = patches[0].pixels.shape[-1]
    step = 1 if sum(patch.classes.size for patch in patches) < 2**20 else 3
    cores = (patch.pixels[patch.core][::step, ::step] for patch in patches)
    rows = np.concatenate([core.reshape(-1, channels) for core in cores], dtype=float)
    rows = rows[np.isfinite(rows).all(axis=1)]
    rows = rows.clip(*np.quantile(rows, (0.0005, 0.9995), axis=0))  # without the hot pixels
    centre, spread = rows.mean(axis=0), rows.std(axis=0)
    spread = np.where(spread > 1e-6 * np.abs(centre), spread, np.abs(centre) + (centre == 0))
    layout = layers(network, channels, 0)
    return PixelClassifier(
        network=network,
        classes=np.empty(0, int),
        class_names=[],
        outside="unlabelled",
        least_area=0.0,
        centre=centre,
        spread=spread,
        levels=levels_of(patch.pixels for patch in patches),
        pixel_size=pixel_size[0],
        unit=pixel_size[1],
        history=np.full((1, 3), np.nan),
        kept=0,
        weights=np.zeros(weight_count(layout), np.float32),
    )


def with_classes(
    model: PixelClassifier, classes: np.ndarray, names: dict[int, str], seed: int
) -> PixelClassifier:
    """The model with these classes, among which are all of its own."""
    layout = layers(model.network, model.channels, len(classes))
    weights = initial_weights(layout, np.random.default_rng(seed))
    if len(model.classes):
        learnt = unpacked(model.layout, model.weights)
        for new, old in zip(weights["scores"], learnt["scores"], strict=True):
            by_class = new.reshape(-1, len(classes))
            by_class[:, np.searchsorted(classes, model.classes)] = old.reshape(
                -1, len(model.classes)
            )
        weights = learnt | {"scores": weights["scores"]}
    names = {
        0: BACKGROUND,
        **dict(zip(model.classes.tolist(), model.class_names, strict=True)),
        **names,
    }
    return replace(
        model,
        classes=classes.astype(np.min_scalar_type(classes.max())),
        class_names=[names.get(value, f"class {value}") for value in classes.tolist()],
        weights=packed(layout, weights),
    )
