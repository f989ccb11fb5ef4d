"""The content of napari.yaml."""

from typing import Any

from napari_micrograph.catalog import all_methods
from napari_micrograph.files.images import IMAGE_SUFFIXES
from napari_micrograph.widgets.sample_layers import sample_functions, sample_title

PLUGIN = "napari-micrograph"
_MODULE = "napari_micrograph.widgets"
# Each task's place in the Layers menu, and the label of its submenu.
_TASKS = {
    "smoothing": ("filter", "Smooth or flatten"),
    "edges": ("filter", "Edges and ridges"),
    "automata": ("filter", "Cellular automata"),
    "objects": ("segment", "Particles, pores and nuclei"),
    "thresholds": ("segment", "Thresholds"),
    "scribbles": ("segment", "From scribbles or seeds"),
    "textures": ("classify", "Textures and tissues"),
    "training": ("classify", "Trained classifiers"),
}
BATCH_TITLE = "Run a recipe on a folder"
# The panels that are no methods. They come first in the Plugins menu.
_PANELS = {
    "start": ("Start here", ".start:StartPanel", "segment"),
    "pixel_size": ("Set pixel size", ".pixel_size:PixelSizePanel", "measure"),
    "export": ("Export a recipe or script", ".export:ExportPanel", "data"),
    "batch": (BATCH_TITLE, ".batch:BatchPanel", "measure"),
}
_WRITERS = {
    "image_tiff": ("OME-TIFF image", "write_image", "image", (".tif", ".tiff")),
    "image_zarr": ("OME-Zarr image", "write_image", "image", (".zarr",)),
    "labels_tiff": ("OME-TIFF labels", "write_labels", "labels", (".tif", ".tiff")),
    "labels_zarr": ("OME-Zarr labels", "write_labels", "labels", (".zarr",)),
    "measurements": ("Table of measurements", "write_measurements", "labels", (".csv",)),
    "outlines": ("GeoJSON outlines", "write_shapes", "shapes", (".geojson",)),
    "points": ("Table of points", "write_points", "points", (".csv",)),
}


def manifest() -> dict[str, Any]:
    commands, widgets, samples = [], [], []
    menus: dict[str, list[dict[str, str]]] = {}

    def command(name: str, title: str, target: str) -> str:
        commands.append({"id": f"{PLUGIN}.{name}", "title": title, "python_name": _MODULE + target})
        return f"{PLUGIN}.{name}"

    for task, (parent, _) in _TASKS.items():
        menus.setdefault(f"napari/layers/{parent}", []).append({"submenu": task})
    for method in all_methods():
        name = command(method.name, method.title, f":{method.name}_widget")
        widgets.append({"command": name, "display_name": method.title})
        menu = method.menu if method.menu in _TASKS else f"napari/layers/{method.menu}"
        menus.setdefault(menu, []).append({"command": name})
    for key, (title, target, menu) in _PANELS.items():
        name = command(key, title, target)
        widgets.insert(len(widgets) - len(all_methods()), {"command": name, "display_name": title})
        menus.setdefault(f"napari/layers/{menu}", []).append({"command": name})
    patterns = [f"*{suffix}" for suffix in (*IMAGE_SUFFIXES, ".zarr", ".geojson", ".csv")]
    name = command("read", "Open with Micrograph", ".reader:get_reader")
    readers = [{"command": name, "filename_patterns": patterns, "accepts_directories": True}]
    writers = [
        {
            "command": command(f"write_{key}", title, f".writers:{function}"),
            "display_name": title,
            "layer_types": [kind],
            "filename_extensions": list(suffixes),
        }
        for key, (title, function, kind, suffixes) in _WRITERS.items()
    ]
    for key, function in sample_functions().items():
        title = sample_title(function)
        name = command(f"open_{key}", title, f".sample_layers:open_{key}")
        samples.append({"command": name, "key": key, "display_name": title})
    contributions = {
        "commands": commands,
        "widgets": widgets,
        "menus": menus,
        "submenus": [{"id": task, "label": label} for task, (_, label) in _TASKS.items()],
        "readers": readers,
        "writers": writers,
        "sample_data": samples,
    }
    return {"name": PLUGIN, "display_name": "Micrograph", "contributions": contributions}
