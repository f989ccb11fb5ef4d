"""A method's help as Markdown, for the command line and the reference."""

import re
from typing import Literal, get_args, get_origin

from napari_micrograph.core import PIXELS, Method
from napari_micrograph.core.settings import Setting

_SIGNS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def method_help(method: Method) -> str:
    doc = method.doc
    inputs = ", ".join(i.name + "=None" * (not i.required) for i in method.inputs)
    lines = [f"- **{i.name}** ({i.role.value}): {i.help}" for i in method.inputs]
    lines += [f"- **{s.name}** ({_summary(s)}): {s.help}" for s in method.settings]
    lines += [
        f"- Returns **{r.return_name or r.type_name}**: {_flat(r.description)}"
        for r in doc.many_returns
    ]
    examples = "\n".join(
        filter(None, (text for e in doc.examples for text in (e.snippet, e.description)))
    )
    parts = [
        f"## `{method.name}`: {method.title}",
        f"`{method.name}({inputs}{', …' * bool(method.settings)})`: {doc.short_description}",
        doc.long_description,
        "\n".join(lines),
        method.references and f"Source: {method.references}",
        f"```python\n{examples}\n```",
    ]
    return re.sub(r"(?<!`)``(?!`)", "`", "\n\n".join(filter(None, parts)))


def _summary(setting: Setting) -> str:
    facts = [
        f"{sign} {setting.bound(name):g}"
        for name, sign in _SIGNS.items()
        if setting.bound(name) is not None
    ]
    if get_origin(setting.type) is Literal:
        facts.append(" or ".join(f"`{option!r}`" for option in get_args(setting.type)))
    if PIXELS in setting.constraints:
        facts.insert(0, "pixels")
    return ", ".join(
        [
            *facts,
            "automatic by default" if setting.default is None else f"default `{setting.default!r}`",
        ]
    )


def _flat(text: str | None) -> str:
    return " ".join((text or "").split())
