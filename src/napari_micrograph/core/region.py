"""Limiting a method to a region: it runs on the region's box, and its result is put back."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import shapely

from napari_micrograph.core.errors import InputError
from napari_micrograph.core.micrograph import Micrograph
from napari_micrograph.core.roles import is_table


def as_region(region: Any, image: Micrograph) -> shapely.Geometry:
    """A polygon in x and y, from itself or from slices of rows and columns."""
    if not isinstance(region, shapely.Geometry):
        cuts = (*as_slices(region), slice(None))[:2]
        (top, bottom, _), (left, right, _) = (
            c.indices(image.sizes[a]) for c, a in zip(cuts, "YX", strict=True)
        )
        region = shapely.box(left - 0.5, top - 0.5, max(left, right) - 0.5, max(top, bottom) - 0.5)
    region = shapely.make_valid(region, method="structure", keep_collapsed=False)
    return region if image.region is None else region & image.region


def covered_by(outlines: Any) -> Any:
    """The area inside a table's closed shapes."""
    shapes = outlines["geometry"].to_numpy()
    return shapely.union_all(shapely.make_valid(shapes, method="structure", keep_collapsed=False))


def as_slices(region: Any) -> tuple[slice, ...]:
    cuts = region if isinstance(region, tuple) else (region,)
    if not all(isinstance(cut, slice) for cut in cuts):
        raise InputError("A region is a shapely polygon, or slices such as np.s_[:700, 20:].")
    return cuts


class Window:
    """The box around the pixels whose centres lie in the regions of all of a method's inputs."""

    def __init__(self, images: Sequence[Micrograph]) -> None:
        self.shape = (images[0].sizes["Y"], images[0].sizes["X"])
        frame = shapely.box(-0.5, -0.5, self.shape[1] - 0.5, self.shape[0] - 0.5)
        self.region = shapely.intersection_all([frame, *(image.region for image in images)])
        left, top, right, bottom = map(ceil, self.region.bounds) if self.region.area else [0] * 4
        if top == bottom or left == right:
            raise InputError("The region holds no pixel of the image. Draw it on the image.")
        self.cuts = {"Y": slice(top, bottom), "X": slice(left, right)}
        self.corner = np.array([left, top])
        is_box = self.region.area >= (1 - 1e-12) * self.region.envelope.area
        self._inner = (
            None if is_box else shapely.transform(self.region, lambda xy: xy - self.corner)
        )

    def crop(self, data: Any) -> Any:
        """An input within the box. If the region is more than a box, an image still carries it."""
        if is_table(data):
            return _shifted(data, -self.corner)
        if isinstance(data, Micrograph):
            if (data.sizes["Y"], data.sizes["X"]) != self.shape:
                raise InputError(f"The inputs must have the same size, but one has {data.shape}.")
            return replace(data.select(self.cuts), region=self._inner)
        if np.shape(data)[-2:] == self.shape or np.shape(data)[-3:-1] == self.shape:
            return self.crop(Micrograph(data))
        return (
            np.subtract(data, [*[0] * (np.shape(data)[1] - 2), *self.corner[::-1]])
            if np.ndim(data) == 2
            else data
        )

    def restore(self, result: Any) -> Any:
        """A result at full size: NaN outside the box if it is float, else 0."""
        if is_table(result):
            return _shifted(result, self.corner)
        if not isinstance(result, Micrograph):
            return result
        margins = {
            a: (cut.start, n - cut.stop)
            for (a, cut), n in zip(self.cuts.items(), self.shape, strict=True)
        }
        blank = np.nan if result.dtype.kind == "f" else 0
        data = np.pad(
            result.data, [margins.get(a, (0, 0)) for a in result.axes], constant_values=blank
        )
        return replace(result, data=data, region=self.region)


def _shifted(table: Any, xy: np.ndarray) -> Any:
    from napari_micrograph.core.geometry import map_outlines  # pandas is slow to import

    table = table.copy(deep=False)
    pixel_size, unit = table.attrs.get("pixel_size", {}), table.attrs.get("unit")
    for axis, shift in zip("xy", xy, strict=True):
        step = pixel_size.get(axis.upper(), 1)
        for column, scale in (
            (axis, 1),
            (f"centroid_{axis}_px", 1),
            (f"centroid_{axis}_{unit}", step),
        ):
            if column in table:
                table[column] = table[column] + shift * scale
    if "geometry" in table and xy.any():
        table["geometry"] = map_outlines(
            table["geometry"], lambda part: shapely.transform(part, lambda p: p + xy)
        )
    return table
