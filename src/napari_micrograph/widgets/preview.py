"""A method's result for the visible part of the image, kept up to date."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from napari import layers
from psygnal import Signal
from qtpy.QtCore import QTimer

from napari_micrograph.chunks import loaded
from napari_micrograph.core import InputError, Method, Micrograph, Run
from napari_micrograph.core.roles import is_table
from napari_micrograph.widgets.background import Background
from napari_micrograph.widgets.layers_out import Drawing, draw
from napari_micrograph.widgets.placement import placement_like
from napari_micrograph.widgets.publish import update_layer
from napari_micrograph.widgets.records import PREVIEW
from napari_micrograph.widgets.view import View, visible_part

_ALIGNMENT = 128  # methods that work on a coarser grid then see the one of a full run
_DELAY_MS = 30


def run_on_view(
    method: Method, data: list[Any], settings: dict[str, Any], view: View
) -> tuple[Run, Drawing]:
    """Read only the view and the method's halo, and draw only the view."""
    known_halo = hasattr(method.chunks, "halo") and None not in settings.values()
    halo = method.chunks.halo(method.check(settings)) if known_halo else 0  # type: ignore[attr-defined]
    read = dict(view.cuts)
    for axis in "YX":
        start = max(0, view.cuts[axis].start - halo)
        read[axis] = slice(start - start % _ALIGNMENT * (halo > 32), view.cuts[axis].stop + halo)
    run = method.run(*(_cropped(item, read) for item in data), **settings)
    output = method.outputs(run.result)[0]
    shown = {
        a: slice(view.cuts[a].start - read[a].start, view.cuts[a].stop - read[a].start)
        for a in "YX"
    }
    return run, draw(output._replace(value=output.value.select(shown)))


def _cropped(item: Any, cuts: dict[str, slice]) -> Any:
    if is_table(item):
        raise InputError("The preview cannot use points or shapes. Press Run instead.")
    if not isinstance(item, Micrograph):
        return item
    crop = loaded(item.select(cuts))
    if item.region is None:
        return crop
    from shapely.affinity import translate

    return replace(crop, region=translate(item.region, -cuts["X"].start, -cuts["Y"].start))


class Preview:
    """Owns the preview layer. `prepare` gives the source layer and a task, or raises InputError."""

    shown = Signal()

    def __init__(
        self,
        viewer: Any,
        prepare: Callable[[], tuple[Any, Callable[[View], tuple[Run, Drawing]]]],
        on_run: Callable[[Run, View], None],
        on_error: Callable[[str], None],
    ) -> None:
        self._viewer, self._prepare = viewer, prepare
        self._on_run, self._on_error = on_run, on_error
        self.layer: Any = None
        self.active = False
        self.background = Background(on_error)
        # A drag sends a stream of events, and napari learns what is in view only when it draws.
        self.timer = QTimer(singleShot=True, interval=_DELAY_MS)
        self.timer.timeout.connect(self.update)
        camera = viewer.scene.camera.events
        self._events = (
            camera.center,
            camera.zoom,
            viewer.dims.events.point,
            viewer.dims.events.ndisplay,
        )

    def set_active(self, active: bool) -> None:
        self.active = active
        for event in self._events:
            (event.connect if active else event.disconnect)(self.schedule)
        if active:
            self.schedule()
        else:
            self.timer.stop()
            self.background.cancel()
            self._remove_layer()

    def schedule(self, *_: object) -> None:
        if self.active:
            self.timer.start()

    def update(self) -> None:
        try:
            source, task = self._prepare()
            view = visible_part(self._viewer, source)
        except InputError as error:
            self._on_error(str(error))
            return
        self.background.start(lambda: task(view), lambda done: self._show(source, view, *done))

    def _show(self, source: Any, view: View, run: Run, drawing: Drawing) -> None:
        options = placement_like(source, drawing.axes)
        corner = source.data_to_world([cut.start for cut in view.cuts.values()])
        shift = dict(zip(view.cuts, source.affine.inverse(corner), strict=True))
        options["translate"] = [shift.get(axis, 0) for axis in drawing.axes]
        old = self.layer
        if old in self._viewer.layers and drawing.fits(old):
            update_layer(old, drawing.data, options | drawing.options)
        else:
            self._remove_layer()
            selected = set(self._viewer.layers.selection)
            options |= {"name": f"{drawing.name} (preview)", "metadata": {PREVIEW: True}}
            self.layer = layers.Layer.create(drawing.data, options | drawing.options, drawing.kind)
            self._viewer.add_layer(self.layer)
            self._viewer.layers.selection = selected
        if self.layer.editable:
            self.layer.editable = False  # the next update would discard any painting
        self._on_run(run, view)
        self.shown.emit()

    def _remove_layer(self) -> None:
        if self.layer in self._viewer.layers:
            self._viewer.layers.remove(self.layer)
        self.layer = None
