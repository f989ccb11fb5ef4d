import numpy as np
import pytest

import napari_micrograph as mg


@pytest.mark.parametrize(
    ("shape", "axes", "filtered"),
    [
        ((64, 64, 3), "YXS", (64, 64)),
        ((64, 64, 4), "YXS", (64, 64)),
        ((3, 64, 64), "ZYX", (3, 64, 64)),
    ],
)
def test_a_bare_array_is_colour_or_planes(shape, axes, filtered):
    assert mg.Micrograph(np.zeros(shape)).axes == axes
    assert mg.sobel(np.zeros(shape)).shape == filtered


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("image.tif",), "open_image"),
        ((np.zeros((4, 4), complex),), "real numbers"),
        ((np.zeros((0, 5)),), "no pixels"),
        ((np.zeros((5, 5)), "ZYX"), "one different letter per axis"),
        ((np.zeros((5, 5)), "XY"), "Transpose"),
        ((np.zeros((5, 5)), "YX", {"X": 1}), "both 'Y' and 'X'"),
        ((np.zeros((5, 5)), "YX", {"Y": 0, "X": 1}), "positive"),
    ],
)
def test_bad_images_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        mg.Micrograph(*arguments)


def test_calibration_and_axes_pass_through_a_method():
    image = mg.Micrograph(np.zeros((2, 3, 8, 9)), "ZCYX", {"Z": 3, "Y": 0.5, "X": 0.2})
    result = mg.gaussian(image)
    assert (result.axes, result.shape, result.pixel_size) == ("ZCYX", image.shape, image.pixel_size)
