"""A self-contained HTML report of a batch."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import imagecodecs
import jinja2
import numpy as np
import pandas as pd

from napari_micrograph import __version__
from napari_micrograph.core import current_job
from napari_micrograph.plots.overlay import label_colour
from napari_micrograph.plots.sizes import bin_edges, is_long_tailed, quantiles, size_histogram
from napari_micrograph.recipes import figures
from napari_micrograph.recipes.combining import header_of
from napari_micrograph.recipes.methods_text import describe_steps
from napari_micrograph.recipes.receipts import ImageReceipt
from napari_micrograph.recipes.recipe import Recipe
from napari_micrograph.recipes.saving import short
from napari_micrograph.recipes.sources import Source, readable

# Pictures shrink as they grow in number, which keeps a report under about 30 MB.
_PICTURE_SIDES = {12: 1200, 60: 720, 250: 440}
_LEAST_SIDE, _MOST_PICTURES = 300, 1000
_SMALL_BINS = 24


class Analysed(NamedTuple):
    source: Source
    receipt: ImageReceipt
    folder: Path


class Distribution:
    """The sizes in one step's tables that have the same unit, pooled and for each image."""

    def __init__(self, step: str, size: figures.SizeColumn, images: Sequence[Analysed]) -> None:
        self.step, self.size, self.images = step, size, len(images)
        self.counts = pd.Series(dtype=float)
        self._own: dict[Source, pd.Series] = {}
        for image in images:
            current_job().check()
            table = pd.read_csv(image.folder / f"{step}.csv", usecols=[size.column], dtype=float)
            own = table[size.column].value_counts()
            self.counts = self.counts.add(own, fill_value=0)
            if len(self._own) < _MOST_PICTURES:
                self._own[image.source] = own
        self.counts = self.counts.sort_index()
        self.total = int(self.counts.sum())
        self.edges = bin_edges(self.counts, _SMALL_BINS) if self.total else np.arange(2)

    @cached_property
    def axis_title(self) -> str:
        return self.size.title + ", log" * is_long_tailed(self.counts)

    def percentiles(self) -> list[float]:
        return quantiles(self.counts, [0.1, 0.5, 0.9]).tolist()

    def plot(self) -> str:
        png = io.BytesIO()
        size_histogram(self.counts, self.size.title, self.size.counted).savefig(png, dpi=150)
        return _data_url("png", png.getvalue())

    def outline(self, source: Source) -> str:
        """One image's histogram on the common bins, as an SVG path in a square of 100."""
        own = self._own.get(source)
        if own is None or own.empty or self.images < 2:
            return ""
        bars = np.histogram(own.index, self.edges, weights=own)[0]
        tops, ends = 100 - 100 * bars / bars.max(), np.linspace(0, 100, len(bars) + 1)[1:]
        steps = "".join(f"V{top:.0f}H{end:.1f}" for top, end in zip(tops, ends, strict=True))
        return f"M0 100{steps}V100z"


def write_report(
    path: Path,
    title: str,
    recipe: Recipe,
    options: dict[str, str],
    images: Sequence[Analysed],
    failures: dict[str, str],
) -> None:
    """It holds no date, so that the same run always gives the same report."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("napari_micrograph.recipes", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    tables = figures.tables_of_figures([image.receipt.figures for image in images])
    steps, references = describe_steps(recipe, [image.receipt for image in images])
    count = sum(len(image.receipt.pictures) for image in images)
    side = next((side for most, side in _PICTURE_SIDES.items() if count <= most), _LEAST_SIDE)
    page = templates.get_template("report.html").generate(
        title=title or "Recipe",
        recipe=recipe,
        options=options,
        version=__version__,
        count=len(images),
        failures=failures,
        means=figures.means_over_images(tables),
        distributions=list(_distributions(images)),
        cards=_cards(images, tables, side),
        side=side,
        most_pictures=_MOST_PICTURES if count > _MOST_PICTURES else None,
        steps=steps,
        references=references,
        formatted=figures.formatted,
        in_words=figures.in_words,
        swatch=_swatch,
        short=short,
    )
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(page)  # piece by piece, so that only one picture is in memory


def _distributions(images: Sequence[Analysed]) -> Iterator[Distribution]:
    groups = defaultdict(list)
    for image in images:
        for step in image.receipt.tables:
            if size := figures.size_column(header_of(image.folder / f"{step}.csv")):
                groups[step, size].append(image)
    for (step, size), members in groups.items():
        if (distribution := Distribution(step, size, members)).total:
            yield distribution


def _cards(
    images: Sequence[Analysed], tables: dict[str, pd.DataFrame], side: int
) -> Iterator[dict[str, Any]]:
    columns = [(s, n, v.to_numpy()) for s, table in tables.items() for n, v in table.items()]
    names = [name for _, name, _ in columns]
    room = _MOST_PICTURES
    for number, image in enumerate(images):
        current_job().report(number / len(images))
        files = list(image.receipt.pictures.items())[:room]
        room -= len(files)
        yield {
            "source": image.source,
            "path": readable(image.source.path),
            "receipt": image.receipt,
            "pictures": [(step, *_shrunk(image.folder / name, side)) for step, name in files],
            "figures": [
                (f"{name} ({step})" if names.count(name) > 1 else name, values[number])
                for step, name, values in columns
                if not np.isnan(values[number])
            ],
        }


def _shrunk(path: Path, side: int) -> tuple[str, int, int]:
    """A picture as a data URL, with its width and height."""
    picture = imagecodecs.png_decode(path.read_bytes())
    factor = min(1, side / max(picture.shape))
    width, height = (max(1, round(n * factor)) for n in picture.shape[1::-1])
    picture = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    jpeg = imagecodecs.jpeg8_encode(picture, 85 if side > 500 else 65, subsampling="444")
    return _data_url("jpeg", bytes(jpeg)), width, height


def _swatch(name: str) -> str:
    """The colour that a class has in the overlays."""
    is_class = name.startswith(figures.CLASS_FRACTION) and figures.class_number(name) > 0
    return label_colour(figures.class_number(name)) if is_class else ""


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
