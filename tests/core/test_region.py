import dask.array as da
import numpy as np
import pandas as pd
import pytest
import shapely
from helpers import assert_same, spotted

import napari_micrograph as mg
from napari_micrograph.core import geometry

SIZES = {"Y": 0.5, "X": 0.2}


@pytest.mark.parametrize("wrap", [np.asarray, lambda data: da.from_array(data, 40)])
def test_a_box_gives_what_its_crop_gives_but_in_place(wrap):
    runs = mg.run_recipe(
        "particles", mg.Micrograph(wrap(spotted()), "YX", SIZES).within(np.s_[10:-7, 30:])
    )
    cropped = mg.run_recipe("particles", mg.Micrograph(spotted()[10:-7, 30:], "YX", SIZES))
    assert_same(runs["labels"].result, np.pad(cropped["labels"].result, ((10, 7), (30, 0))))
    shifted = cropped["objects"].result
    shifted[["centroid_y_px", "centroid_x_px", "centroid_y_um", "centroid_x_um"]] += [10, 30, 5, 6]
    assert_same(runs["objects"].result, shifted)
    outlines = runs["outlines"].result
    assert_same(mg.fill_outlines(outlines, spotted()), runs["labels"].result)


def test_what_lies_outside_a_polygon_plays_no_part():
    triangle = shapely.Polygon([(5.2, 3.1), (120.7, 20.3), (40.1, 200.9)])
    inside = shapely.contains_xy(triangle, *np.indices((97, 131))[::-1])
    image = mg.Micrograph(np.where(inside, spotted() // 3, 255)).within(triangle)
    expected = mg.threshold(np.where(inside, spotted() // 3, np.nan))
    assert_same(mg.threshold(image), expected)
    table = mg.measure_objects(np.ones((97, 131), int), image.with_data(np.ones((97, 131))))
    assert table["area_px"].item() == inside.sum()


def test_a_region_beside_the_image_is_refused():
    with pytest.raises(ValueError, match="holds no pixel"):
        mg.sobel(mg.Micrograph(spotted()).within(shapely.box(500, 500, 600, 600)))


def test_very_many_outlines_are_packed_and_behave_the_same(monkeypatch, tmp_path):
    labels = mg.Micrograph(mg.label_objects(spotted() > 120)).within(np.s_[3:, 4:])
    plain = mg.hulls(labels)
    monkeypatch.setattr(geometry, "_PACK_ABOVE", 2)
    packed = mg.hulls(labels)
    assert isinstance(packed["geometry"].array, geometry.PackedGeometry)
    assert packed["geometry"][1] == plain["geometry"][1] and "POLYGON" in repr(packed["geometry"])
    assert_same(
        pd.concat([packed, packed]).sort_values("area"),
        pd.concat([plain, plain]).sort_values("area"),
    )
    assert_same(mg.fill_outlines(packed, labels), mg.fill_outlines(plain, labels))
    mg.save_outlines(packed, tmp_path / "outlines.geojson")
    assert_same(mg.open_outlines(tmp_path / "outlines.geojson")[plain.columns], plain)
