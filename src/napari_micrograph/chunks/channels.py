"""An image's colours and channels."""

import numpy as np

from napari_micrograph.chunks.drivers import gather_tiles, map_tiles
from napari_micrograph.chunks.tiling import Tile
from napari_micrograph.core import InputError, Micrograph, Role
from napari_micrograph.core.roles import IMAGE_ROLES


def channel_count(image: Micrograph) -> int:
    return image.shape[-1] if "S" in image.axes else 1


def check_channels(image: Micrograph, count: int) -> None:
    """Refuse an image that has not the channels of a model."""
    if channel_count(image) != count:
        raise InputError(
            f"The model is for {count} channel{'s' * (count > 1)}, but the image has "
            f"{channel_count(image)}. Make a model on an image like this one."
        )


def with_channels_last(image: Micrograph, count: int) -> Micrograph:
    """A bare stack with `count` channels first or last, which has been taken for a volume."""
    if image.axes == "ZYX" and image.shape[0] == count:
        return image.with_data(np.moveaxis(image.data, 0, -1), "YXS")
    if image.axes == "ZYX" and image.shape[-1] == count:
        return Micrograph(image.data, "YXS")
    return image


def reduce_colour(image: Micrograph, role: Role) -> Micrograph:
    """Drop alpha, and turn colour into grey unless it is both real and wanted."""
    if image.shape[-1] < 3:
        return image.select({"S": 0})
    image = image.select({"S": slice(3)})
    if role is Role.IMAGE:
        return map_tiles(_luminance, image)
    if not _has_colour(image):
        return image.select({"S": 0})
    if role not in IMAGE_ROLES:
        raise InputError(f"Expected {role.value} but got a colour picture. Threshold it first.")
    return image


def _has_colour(image: Micrograph) -> bool:
    def differs(tile: Tile, rgb: np.ndarray) -> bool:
        return bool((rgb.max(axis=-1) > rgb.min(axis=-1)).any())

    # The middle nearly always settles it, so that a lazy image is not read whole.
    middle = {a: slice(n // 2, n // 2 + (64 if a in "YX" else 1)) for a, n in image.sizes.items()}
    return any(any(gather_tiles(differs, part)) for part in (image.select(middle), image))


def _luminance(tile: Tile, rgb: np.ndarray) -> np.ndarray:
    if rgb.dtype in (np.uint8, np.uint16):
        import cv2  # slow to import

        return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    red, green, blue = np.moveaxis(rgb.astype(np.result_type(rgb, np.float32)), -1, 0)
    with np.errstate(invalid="ignore"):
        # Written around green so that equal channels give exactly their value.
        grey = green + 0.299 * (red - green) + 0.114 * (blue - green)
    return (grey if rgb.dtype.kind == "f" else np.rint(grey)).astype(rgb.dtype)
