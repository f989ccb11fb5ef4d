"""Putting results into the viewer: update our own layer, or leave the user's and add another."""

from typing import Any

import numpy as np
import pandas as pd
from napari import layers

from napari_micrograph import __version__
from napari_micrograph.core import Method, Run
from napari_micrograph.core.method import main_result
from napari_micrograph.recipes.history import Call, Part
from napari_micrograph.widgets.layers_out import Drawing
from napari_micrograph.widgets.placement import placement_like
from napari_micrograph.widgets.records import WHOLE_TABLE, Key, original_name, record_of, remember

# An id far beyond the number of objects would need as many rows of features.
_MOST_FEATURE_ROWS = 5_000_000
_SHAPE_STYLE = ("shape_type", "edge_color", "face_color", "edge_width")


def publish(
    viewer: Any,
    method: Method,
    run: Run,
    drawing: Drawing,
    source: Any,
    call: Call | None = None,
    step: str = "",
) -> Any:
    """Show `drawing` on top of the layer `source`, and return its layer."""
    key = Key(method.name, drawing.name, source.unique_id, step)
    options = placement_like(source, drawing.axes) | drawing.options
    if drawing.kind == "points" and isinstance(source, layers.Points) and len(source.data):
        options["size"] = float(np.median(source.size))
    layer = next((old for old in reversed(viewer.layers) if _can_update(old, key, drawing)), None)
    original = original_name(source)
    if layer is None:
        options["opacity"] = 0.7 if drawing.kind == "labels" else 1
        options["name"] = f"{original} {drawing.name.replace('_', ' ')}"
        layer = layers.Layer.create(drawing.data, options, drawing.kind)
    else:
        update_layer(layer, drawing.data, options)
    layer.metadata["micrograph"] = {
        "method": method.name,
        "settings": run.settings,
        "estimates": run.estimates,
        "seed": run.settings.get("seed"),
        "inputs": dict(call.input_names) if call else {},
        "source": source.name,
        "original": original,
        "version": __version__,
    }
    region = getattr(main_result(run.result), "region", None)  # later steps keep to it too
    for name, value in (("region", region), (WHOLE_TABLE, drawing.whole_table)):
        layer.metadata.pop(name, None)
        if value is not None:
            layer.metadata[name] = value
    output = next((o for o in method.outputs(run.result) if o.name == drawing.part), None)
    if output is None:
        remember(layer, key, drawn_from=call and call.main())
    else:
        table = output.value if drawing.kind in ("points", "shapes") else None
        remember(layer, key, part=call and Part(call, output.name), table=table)
    # Last, so that whoever hears of the new layer can tell that it is a result.
    return layer if layer in viewer.layers else viewer.add_layer(layer)


def _can_update(layer: Any, key: Key, drawing: Drawing) -> bool:
    record = record_of(layer)
    return bool(
        record and record.key == key and drawing.fits(layer) and not record.is_edited(layer)
    )


def update_layer(layer: Any, data: Any, options: dict[str, Any]) -> None:
    options = {name: value for name, value in options.items() if name != "rgb"}
    if isinstance(layer, layers.Shapes):
        style = {name: options.pop(name) for name in _SHAPE_STYLE if name in options}
        layer.data = []
        if data:
            layer.add(data, **style)
    else:
        layer.data = data
    if isinstance(layer, layers.Labels) and len(layer.features.columns):
        layer.features = {}  # they measured the old labels
    if isinstance(layer, layers.Image):
        layer.contrast_limits_range = options["contrast_limits"]
    for name, value in options.items():
        if not _has(layer, name, value):  # napari redraws for each, changed or not
            setattr(layer, name, value)


def _has(layer: Any, name: str, value: Any) -> bool:
    own = getattr(layer, name)
    if name == "affine":
        own = own.affine_matrix
    if name == "shear" and np.ndim(own) == 1:
        value = value[np.triu_indices(len(value), 1)] if not np.tril(value, -1).any() else value
    if name in ("size", "border_width") and np.isscalar(value) and np.size(own):
        own = np.unique(own).squeeze()  # napari keeps one for each point
    return name not in ("features", "colormap") and np.array_equal(own, value)


def attach_measurements(layer: Any, table: pd.DataFrame) -> None:
    """Make the table a Labels layer's features, beside any columns of the user's own."""
    if not isinstance(layer, layers.Labels) or "label" not in table or not table["label"].is_unique:
        return
    last = int(table["label"].to_numpy().max(initial=0))
    if last > _MOST_FEATURE_ROWS:
        return
    # napari finds a label's row by position, so there is one for 0 and for each gap.
    own = layer.features.set_index("index") if "index" in layer.features else layer.features
    record = record_of(layer)
    own = own.drop(columns=[*table.columns, *(record.measured if record else [])], errors="ignore")
    ids = pd.RangeIndex(
        max(last, np.max(own.index.to_numpy(), initial=0) if own.size else 0) + 1, name="index"
    )
    layer.features = table.set_index("label").reindex(ids).join(own).reset_index()
    if record:
        record.measured = ["index", *table.columns]
