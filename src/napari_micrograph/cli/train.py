"""``micrograph train``."""

import re
import shlex
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from napari_micrograph.cli.terminal import console, errors, plain_errors, progress


def train(
    images: Annotated[list[Path], typer.Argument(help="Images, or folders of them.")],
    labels: Annotated[
        list[Path],
        typer.Option(
            help="A label image or GeoJSON polygons, once per image; or a folder of them that are "
            "named like their images."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The model's file. A recipe is written beside it.")],
    start: Annotated[Path | None, typer.Option(help="A model to go on from.")] = None,
    outside: Annotated[
        str | None,
        typer.Option(
            help="What the area outside the labels is: unlabelled, mostly-background or "
            "background. By default mostly-background around outlined objects."
        ),
    ] = None,
    steps: Annotated[int | None, typer.Option(help="How long to train.")] = None,
    network: Annotated[str | None, typer.Option(help="unet or published.")] = None,
    stride: Annotated[int, typer.Option(help="Draw windows around every so many pixels.")] = 1,
    seed: Annotated[int, typer.Option(help="Chooses the first weights and the crops.")] = 0,
    pixel_size: Annotated[
        float | None, typer.Option(help="The width of a pixel in µm, instead of the files'.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier model and its recipe.")
    ] = False,
) -> None:
    """Train a CNN pixel classifier. Ctrl-C stops early and keeps the best model so far."""
    with plain_errors():
        from napari_micrograph.cnn.summary import summary_of
        from napari_micrograph.cnn.train import train_pixel_classifier
        from napari_micrograph.files.atomic import written_whole
        from napari_micrograph.files.images import open_image
        from napari_micrograph.files.kinds import open_any
        from napari_micrograph.files.models import open_model, save_model

        given = {"outside": outside and outside.replace("-", " "), "steps": steps}
        given |= {"network": network, "stride": stride, "seed": seed}
        settings = {name: value for name, value in given.items() if value is not None}
        train_pixel_classifier.check(settings)
        out = out if out.suffix.lower() == ".npz" else out.with_name(f"{out.name}.npz")
        recipe = out.with_suffix(".toml")
        # Entered first, so that a name that is taken or cannot be written wastes no training.
        with (
            written_whole(recipe, overwrite=overwrite) as new_recipe,
            written_whole(out, overwrite=overwrite) as new_model,
        ):
            pairs = _pairs(images, labels)
            pictures = [open_image(path) for path, _ in pairs]
            if pixel_size is not None:
                pictures = [picture.with_pixel_size(pixel_size) for picture in pictures]
            drawn = [open_any(path) for _, path in pairs]
            earlier = start and open_model(start)
            with progress() as announce, _stoppable(announce):
                announce(f"Training on {', '.join(path.name for path, _ in pairs)}")
                model = train_pixel_classifier(pictures, drawn, earlier, **settings)
            save_model(model, new_model)
            new_recipe.write_text(_recipe_text(model, out.name), "utf-8")
    console.print(summary_of(model))
    console.print(f"Saved {out}. To apply it:")
    console.print(f"  micrograph run {shlex.quote(recipe.as_posix())} FOLDER --out RESULTS")


def _pairs(images: Sequence[Path], labels: Sequence[Path]) -> list[tuple[Path, Path]]:
    """Files go together in the order given. What comes from a folder goes by name."""
    from napari_micrograph.core import InputError
    from napari_micrograph.files.images import images_in, is_zarr

    folders = {path for path in (*images, *labels) if path.is_dir() and not is_zarr(path)}
    pictures = [x for path in images for x in (images_in(path) if path in folders else [path])]
    files: list[Path] = []
    for path in labels:
        outlines = [x for x in path.glob("*") if x.suffix.lower() == ".geojson"]
        files += (sorted(outlines) or images_in(path)) if path in folders else [path]
    if len(files) == len(pictures) and not folders:
        return list(zip(pictures, files, strict=True))
    pairs: dict[Path, Path] = {}
    for file in files:
        named = [p for p in pictures if p != file and _is_named_after(file, p)]
        picture = max(named, key=lambda path: len(_stem(path)), default=None)
        if picture in pairs:
            raise InputError(f"Both {pairs[picture]} and {file} label {picture}. Keep one.")
        if picture:
            pairs[picture] = file
        elif file not in pictures:
            errors.print(f"{file.name} is named after none of the images, and is left out.")
    if not pairs:
        raise InputError(
            "No labels are named after an image. For a.tif, name them a.geojson or a_labels.png."
        )
    if unlabelled := [p.name for p in pictures if p not in pairs and p not in files]:
        errors.print(f"Left out, since they have no labels: {', '.join(unlabelled)}")
    return [(picture, pairs[picture]) for picture in pictures if picture in pairs]


def _stem(path: Path) -> str:
    return path.stem.removesuffix(".ome")


def _is_named_after(file: Path, picture: Path) -> bool:
    """``a_mask`` is named after ``a``, but ``a_2`` is another image's."""
    return bool(re.fullmatch(rf"{re.escape(_stem(picture))}([-_. ]\D+)?", _stem(file)))


@contextmanager
def _stoppable(announce: Callable[[str], None]) -> Iterator[None]:
    """Report each check. Once there has been one, Ctrl-C ends the training but keeps its model."""
    from napari_micrograph.cnn.watch import TrainingWatch

    watch = TrainingWatch(
        lambda c: announce(f"Step {c.step}: loss {c.loss:.3f}, validation IoU {c.score:.3f}")
    )

    def interrupt(*_: object) -> None:
        if watch.stopped or not watch.checks:
            raise KeyboardInterrupt
        watch.stop()

    previous = {name: signal.signal(name, interrupt) for name in (signal.SIGINT, signal.SIGTERM)}
    try:
        with watch:
            yield
    except KeyboardInterrupt:
        errors.print("Stopped. No model was saved.", style="red")
        raise typer.Exit(130) from None
    finally:
        for name, handler in previous.items():
            signal.signal(name, handler)


def _recipe_text(model: Any, file_name: str) -> str:
    """Classes and their shares; where there is a background, the objects on it too."""
    from napari_micrograph.recipes.recipe import FORMAT_VERSION, Recipe, Step

    wiring = [
        ("classes", "classify_pixels", ["input", "model"]),
        ("fractions", "phase_fractions", ["classes", "input"]),
    ]
    if 0 in model.classes:
        wiring += [
            ("labels", "label_objects", ["classes"]),
            ("objects", "measure_objects", ["labels", "input"]),
        ]
    return Recipe(
        version=FORMAT_VERSION,
        description=f"Classify pixels with a CNN: {', '.join(model.class_names)}.",
        files={"model": Path(file_name)},
        steps=[Step(name=n, method=m, inputs=inputs, save=True) for n, m, inputs in wiring],
    ).to_toml()
