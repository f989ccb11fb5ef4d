"""Write the files that follow from the declarations: public names, manifest and reference."""

import inspect
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src" / "napari_micrograph"
NOTICE = "Written by scripts/generate.py; do not edit."


def public_objects() -> dict[str, tuple[str, Any]]:
    """Each method, and each name in a module's ``__all__``, with the module that defines it."""
    from napari_micrograph.core import Method

    found = {}
    for info in pkgutil.walk_packages([str(PACKAGE)], "napari_micrograph."):
        if info.ispkg or info.name.split(".")[1] in ("widgets", "cli"):
            continue
        module = import_module(info.name)
        for name, item in vars(module).items():
            is_own_method = isinstance(item, Method) and item.__module__ == info.name
            if is_own_method or name in getattr(module, "__all__", ()):
                found[name] = (info.name.removeprefix("napari_micrograph"), item)
    return dict(sorted(found.items()))


def stub() -> str:
    imports = sorted((module, name) for name, (module, _) in public_objects().items())
    lines = [f"from {module} import {name} as {name}" for module, name in imports]
    return "\n".join([f"# {NOTICE}", *lines, "", "__all__: list[str]", "__version__: str", ""])


def manifest() -> str:
    import yaml

    from napari_micrograph.widgets.manifest import manifest

    return f"# {NOTICE}\n" + yaml.safe_dump(manifest(), sort_keys=False, allow_unicode=True)


def reference() -> str:
    from napari_micrograph.core import Method
    from napari_micrograph.recipes.help import method_help

    objects = {name: item for name, (_, item) in public_objects().items()}
    parts = [
        f"<!-- {NOTICE} -->\n# Reference",
        "The examples assume `import napari_micrograph as mg` and `import numpy as np`.",
        *(method_help(item) for item in objects.values() if isinstance(item, Method)),
        "## Other names",
    ]
    for name, item in objects.items():
        if not isinstance(item, Method):
            parts.append(f"### `{name}`\n\n```text\n{inspect.getdoc(item)}\n```")
    return "\n\n".join(parts) + "\n"


# The stub comes first, because the others find the methods through it.
GENERATED = {
    PACKAGE / "__init__.pyi": stub,
    PACKAGE / "napari.yaml": manifest,
    ROOT / "docs" / "reference.md": reference,
}

if __name__ == "__main__":
    import subprocess
    import sys

    for path, text in GENERATED.items():
        content = text()
        if not path.exists() or path.read_text("utf-8") != content:
            path.write_text(content, "utf-8", newline="\n")
            print("Wrote", path.relative_to(ROOT))
            if text is stub:  # this process still has the old names
                sys.exit(subprocess.call([sys.executable, __file__]))
