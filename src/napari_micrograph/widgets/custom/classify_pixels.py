"""The CNN's panel, which like that of the pixel models hides the probability maps."""

from napari_micrograph.widgets.custom.apply_pixel_model import Widget

__all__ = ["Widget"]
