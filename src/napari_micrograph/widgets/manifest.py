"""The content of napari.yaml."""

from typing import Any

from napari_micrograph.catalog import all_methods
from napari_micrograph.widgets.sample_layers import sample_functions, sample_title

PLUGIN = "napari-micrograph"
_MODULE = "napari_micrograph.widgets"


def manifest() -> dict[str, Any]:
    commands, widgets, samples = [], [], []
    menus: dict[str, list[dict[str, str]]] = {}

    def command(name: str, title: str, target: str) -> str:
        commands.append({"id": f"{PLUGIN}.{name}", "title": title, "python_name": _MODULE + target})
        return f"{PLUGIN}.{name}"

    for method in all_methods():
        name = command(method.name, method.title, f":{method.name}_widget")
        widgets.append({"command": name, "display_name": method.title})
        menus.setdefault(f"napari/layers/{method.menu}", []).append({"command": name})
    for key, function in sample_functions().items():
        title = sample_title(function)
        name = command(f"open_{key}", title, f".sample_layers:open_{key}")
        samples.append({"command": name, "key": key, "display_name": title})
    contributions = {
        "commands": commands,
        "widgets": widgets,
        "menus": menus,
        "sample_data": samples,
    }
    return {"name": PLUGIN, "display_name": "Micrograph", "contributions": contributions}
