"""The panel that all pixel models share."""

from napari_micrograph.widgets.custom.apply_pixel_model import Widget

__all__ = ["Widget"]
