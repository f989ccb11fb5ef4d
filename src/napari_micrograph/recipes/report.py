"""A self-contained HTML report of a run."""

import base64
import io
from dataclasses import dataclass, field
from math import prod
from typing import Any

import imageio.v3 as iio
import jinja2
import numpy as np
import pandas as pd

from napari_micrograph import __version__
from napari_micrograph.core import Micrograph, Run
from napari_micrograph.core.region import Window
from napari_micrograph.core.tables import grid_of
from napari_micrograph.plots.sizes import size_histogram
from napari_micrograph.recipes.recipe import Step


@dataclass
class Section:
    """What the report says about one input."""

    name: str
    error: str = ""
    figures: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, str] = field(default_factory=dict)  # data URLs by caption
    steps: list[tuple[str, str, str]] = field(default_factory=list)

    def add_step(self, step: Step, run: Run) -> None:
        given = [f"{name} = {_short(v)}" for name, v in run.settings.items() if v is not None]
        estimated = [f"{name} = {_short(v)} (estimated)" for name, v in run.estimates.items()]
        self.steps.append((step.name, step.method, ", ".join(given + estimated)))

    def add_overlay(self, name: str, picture: np.ndarray) -> None:
        jpeg = iio.imwrite("<bytes>", picture, extension=".jpg", quality=88, subsampling=0)
        self.pictures[f"Overlay of {name}"] = _data_url("jpeg", jpeg)

    def add_table(self, table: pd.DataFrame, data: Any) -> None:
        """Summarise measured objects, or quote the figures of a whole image."""
        if "equivalent_diameter_px" not in table:
            if len(table) == 1 and "label" not in table:
                self.figures |= {str(name): _short(value) for name, value in table.iloc[0].items()}
            return
        unit = grid_of(table)[2]
        unit = unit if f"equivalent_diameter_{unit}" in table else "px"
        diameters, unit = table[f"equivalent_diameter_{unit}"].to_numpy(), unit.replace("um", "µm")
        self.figures["Objects"] = f"{len(table):,}"
        if isinstance(data, Micrograph):
            pixels = prod(n for axis, n in data.sizes.items() if axis != "C" or "channel" in table)
            if data.region is not None:
                pixels *= Window([data]).region.area / (data.sizes["Y"] * data.sizes["X"])
            self.figures["Share of the image" if data.region is None else "Share of the region"] = (
                f"{table['area_px'].sum() / pixels:.2%}"
            )
        if len(table):
            self.figures["Median diameter"] = f"{np.median(diameters):.4g} {unit}"
            self.figures["Touching the border"] = f"{table['touches_border'].sum():,}"
            png = io.BytesIO()
            size_histogram(diameters, unit).savefig(png, format="png", dpi=150)
            self.pictures["Size histogram"] = _data_url("png", png.getvalue())


def report_html(title: str, description: str, sections: list[Section]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("napari_micrograph.recipes", "."), autoescape=True
    )
    return templates.get_template("report.html").render(
        title=title, description=description, sections=sections, version=__version__
    )


def _short(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_short, value[:8]))}{', …' * (len(value) > 8)}]"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
