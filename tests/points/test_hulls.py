import numpy as np
import pandas as pd
import pytest
import shapely
from helpers import assert_same, disc, random_mask, spotted
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull, Delaunay

import napari_micrograph as mg
from napari_micrograph.points.delaunay import ORIGIN, triangulate

seeds = st.integers(0, 999)
kinds = pytest.mark.parametrize("kind", ["concave", "convex"])


def one_cluster(points):
    return pd.DataFrame(np.array(points, float), columns=["y", "x"]).assign(cluster=0)


@given(seeds, st.integers(3, 200))
def test_the_mesh_is_scipys(seed, count):
    points = np.unique(np.random.default_rng(seed).integers(0, 2**26, (count, 2)), axis=0)
    ends = triangulate(points)[0][:, ORIGIN].reshape(-1, 2)
    triangles = Delaunay(points / 2**26).simplices
    expected = {frozenset((t[i - 1], t[i])) for t in triangles.tolist() for i in range(3)}
    assert {frozenset(edge) for edge in ends[ends[:, 0] >= 0].tolist()} == expected


@given(seeds, st.integers(3, 100))
def test_convex_hulls_match_scipy(seed, count):
    points = np.random.default_rng(seed).normal(500, 10, (count, 2))
    hull, peer = mg.hulls(one_cluster(points), kind="convex").iloc[0], ConvexHull(points)
    assert (hull["area"], hull["perimeter"]) == pytest.approx((peer.volume, peer.area))


@given(seeds, st.sampled_from([0.5, 3, None]), st.booleans(), st.sampled_from([None, 1, 0.3]))
def test_concave_hulls_are_valid_and_hold_every_point(seed, max_edge, holes, lattice):
    points = np.random.default_rng(seed).normal(0, 5, (150, 2))
    points = points.round() * lattice if lattice else points
    hull = mg.hulls(one_cluster(points), max_edge=max_edge, holes=holes, pixels=False).geometry[0]
    assert hull.buffer(1e-6).covers(shapely.multipoints(points[:, ::-1]))
    assert hull.is_valid
    assert hull.area <= ConvexHull(points).volume + 1e-9


@given(seeds, st.floats(0.05, 0.8), st.sampled_from([1, 3, None]), st.booleans())
def test_hulls_of_any_pixels_are_valid_and_fill_them_again(seed, share, max_edge, holes):
    mask = random_mask(seed, (14, 17), share)
    outlines = mg.hulls(mask, max_edge=max_edge, holes=holes)
    assert shapely.is_valid(outlines.geometry).all()
    assert mg.fill_outlines(outlines, mask)[mask].all()


@kinds
@pytest.mark.parametrize("radius", [1.5, 3, 5, 10, 40])
def test_the_area_of_discs_is_unbiased(kind, radius):
    centres = radius + 4 + np.random.default_rng(0).random((40, 2))
    discs = np.stack([disc(radius, tuple(centre)) for centre in centres])
    table = mg.hulls(discs, kind=kind)
    np.testing.assert_allclose(table["area"], discs.sum(axis=(1, 2)), rtol=2e-3)
    assert table["area"].mean() == pytest.approx(np.pi * radius**2, rel=0.03)
    if radius >= 5:
        assert table["perimeter"].mean() == pytest.approx(2 * np.pi * radius, rel=0.04)
    if kind == "concave":
        np.testing.assert_array_equal(mg.fill_outlines(table, discs), discs)


def test_pixels_as_points_give_the_same_hulls_as_labels():
    result = mg.cluster_marks(spotted() > 120)
    assert_same(mg.hulls(mg.marked_points(*result)), mg.hulls(result))


def test_a_ring_is_filled_unless_holes_are_asked_for():
    outer, inner = disc(20, side=50), disc(12, side=50)
    assert mg.hulls(outer & ~inner)["area"].item() == pytest.approx(outer.sum())
    hull = mg.hulls(outer & ~inner, holes=True).geometry[0]
    assert len(hull.interiors) == 1
    assert hull.area == pytest.approx(outer.sum() - inner.sum(), rel=0.03)


def test_a_concave_hull_follows_a_bay_and_a_thin_line():
    points = np.random.default_rng(0).uniform(0, 100, (6000, 2))
    u = one_cluster(points[(points[:, 0] > 70) | (abs(points[:, 1] - 50) > 20)])
    assert mg.hulls(u)["area"].item() == pytest.approx(10_000 - 70 * 40, rel=0.04)
    corner = np.zeros((60, 60), bool)
    corner[5:55, 5] = corner[54, 5:55] = True
    assert mg.hulls(corner)["area"].item() == pytest.approx(corner.sum(), rel=0.08)


@kinds
@pytest.mark.parametrize(
    ("points", "shape"),
    [
        ([[1, 2]], "Point"),
        ([[1, 2]] * 4, "Point"),
        ([[0, 0], [3, 4]], "LineString"),
        ([[0, 0], [6, 8], [3, 4]], "LineString"),
    ],
)
def test_too_few_points_give_a_valid_shape_without_area(kind, points, shape):
    hull = mg.hulls(one_cluster(points), kind=kind).geometry[0]
    assert (hull.geom_type, hull.is_valid, hull.area) == (shape, True, 0)


def test_sizes_respect_the_pixel_size():
    square = mg.Micrograph(np.ones((10, 10), int), pixel_size={"Y": 0.5, "X": 0.2})
    row = mg.hulls(square).iloc[0]
    assert (row["area"], row["area_um2"], row["perimeter_um"]) == pytest.approx((100, 10, 14))


def test_simplifying_drops_corners():
    plain, simple = (mg.hulls(disc(30), simplify=distance).geometry[0] for distance in (0, 1))
    assert len(simple.exterior.coords) < len(plain.exterior.coords) / 2
    assert simple.hausdorff_distance(plain) <= 1


@given(seeds)
def test_filling_matches_shapely_even_for_a_bow_tie(seed):
    polygon = shapely.Polygon(np.random.default_rng(seed).uniform(-5, 35, (6, 2)))
    y, x = np.indices((25, 30))
    filled = mg.fill_outlines(pd.DataFrame({"geometry": [polygon]}), np.zeros((25, 30)))
    np.testing.assert_array_equal(filled, shapely.contains_xy(polygon, x, y))


def test_a_small_outline_survives_inside_a_large_one():
    outlines = pd.DataFrame(
        {"geometry": [shapely.box(1.5, 1.5, 3.5, 3.5), shapely.box(-1, -1, 9, 9)]}
    )
    assert np.bincount(mg.fill_outlines(outlines, np.zeros((6, 6))).ravel()).tolist() == [0, 4, 32]
