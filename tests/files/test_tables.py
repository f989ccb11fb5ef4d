import pandas as pd
import pytest
from helpers import assert_same, spotted

import napari_micrograph as mg
from napari_micrograph.files import outlines


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n30,4.25\n",
        "\ufeffX;Y\r\n1,5;2\r\n30;4,25\r\n;\r\n",
        "My points\n\nx\ty\n1,5\t2\n\n30\t4,25",
        '"y", "x",\n2,"1,5",\n"4,25",30,\n',
        " ,Area,X,Y\n1,7,1.5,2\n2,9,30,4.25\n",
        "index,axis-0,axis-1\n0,2,1.5\n1,4.25,30\n",
    ],
)
def test_points_as_people_save_them(tmp_path, text):
    (tmp_path / "points.csv").write_bytes(text.encode())
    assert mg.open_points(tmp_path / "points.csv")[["x", "y"]].values.tolist() == [
        [1.5, 2],
        [30, 4.25],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1,2\n3,4\n", "no header"),
        (b"x,y\n1,5,2,5\n", "does not fit its header"),
        (b'x,y\n"1,234",2\n', "thousands or decimals"),
        (b"x;y\n1,5;2\n1.234;2\n", "thousands or decimals"),
        (b"x,y\n1,2\n3,\n", "Point 2 has no finite number for y"),
        (b"id,x,y\n1,2,3\nTotal,2,3\n", "'Total', is no point"),
        (b"x,X,y\n1,2,3\n", "two columns named x"),
        ("x,y\n1,2".encode("utf-16"), "not UTF-8"),
    ],
)
def test_unclear_points_name_the_cause(tmp_path, content, message):
    (tmp_path / "points.csv").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        mg.open_points(tmp_path / "points.csv")


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(tmp_path):
    mg.save_table(pd.DataFrame({"=name": ["@a", "b"], "value": [-1.5, 2]}), tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text("utf-8-sig").split() == [
        "'=name,value",
        "'@a,-1.5",
        "b,2",
    ]
    with pytest.raises(ValueError, match="exists already"):
        mg.save_table(pd.DataFrame(), tmp_path / "table.csv")


@pytest.mark.parametrize("piece", [1, 700, 10**6])
def test_outlines_are_read_in_pieces_and_a_cut_file_is_refused(tmp_path, monkeypatch, piece):
    monkeypatch.setattr(outlines, "_PIECE", piece)
    table, path = mg.hulls(mg.label_objects(spotted() > 120)), tmp_path / "outlines.geojson"
    table["note"] = [None] * (len(table) - 1) + [1.5]
    mg.save_outlines(table, path)
    opened = mg.open_outlines(path)
    assert_same(opened[table.columns], table.astype({"note": float}))
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:4]))
    with pytest.raises(ValueError, match="cut short"):
        mg.open_outlines(path)
