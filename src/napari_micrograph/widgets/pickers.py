"""The control that chooses the layer for one of a method's inputs."""

from typing import Any

from magicgui import widgets

from napari_micrograph.core import InputError, Role
from napari_micrograph.core.method import Input
from napari_micrograph.core.roles import IMAGE_ROLES
from napari_micrograph.widgets.layers_in import LAYER_KINDS
from napari_micrograph.widgets.records import (
    PREVIEW,
    WHOLE_TABLE,
    part_of,
    record_of,
    unedited_record,
)


class LayerPicker(widgets.ComboBox):
    """Offers the likeliest layer until the user has chosen one or run the method."""

    def __init__(self, viewer: Any, argument: Input, is_first: bool) -> None:
        self._viewer, self._argument, self._is_first = viewer, argument, is_first
        self.settled = False
        super().__init__(choices=self._choices, label=argument.name, tooltip=argument.help)
        self.native.setSizeAdjustPolicy(
            self.native.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.native.activated.connect(self._settle)
        events = viewer.layers.events
        for event in (events.inserted, events.removed, events.renamed):
            event.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        self.reset_choices()
        if not self.settled and (likeliest := self._likeliest()) is not None:
            self.value = likeliest

    def choose(self, layer: Any) -> None:
        self.settled = True
        self.reset_choices()  # others may hear of a new layer before this does
        self.value = layer

    def _settle(self, *_: object) -> None:
        self.settled = True

    def _suitable(self) -> list[Any]:
        kinds: Any = LAYER_KINDS[self._argument.role]
        return [
            layer
            for layer in reversed(self._viewer.layers)
            if isinstance(layer, kinds) and PREVIEW not in layer.metadata
        ]

    def _choices(self, *_: object) -> list[tuple[str, Any]]:
        nothing = [] if self._argument.required else [("none", None)]
        return nothing + [(layer.name, layer) for layer in self._suitable()]

    def _likeliest(self) -> Any:
        role, active = self._argument.role, self._viewer.layers.selection.active
        is_image = role in IMAGE_ROLES
        if not (self._argument.required or is_image):
            return None

        def rank(layer: Any) -> tuple[bool, ...]:
            if is_image and not self._is_first:  # intensities come from the original
                return (record_of(layer) is None, layer.visible)
            expected = role is Role.CLUSTERS or isinstance(layer, LAYER_KINDS[role][0])
            complete = WHOLE_TABLE not in layer.metadata or role is Role.SHAPES
            return (expected, complete, layer is active, layer.visible)

        return max(self._suitable(), key=rank, default=None)

    def chosen(self) -> Any:
        if self.value is None and self._argument.required:
            kinds = " or ".join(kind.__name__ for kind in LAYER_KINDS[self._argument.role])
            raise InputError(f"Add a layer to use as {self._argument.name!r}: {kinds}.")
        self.settled = True
        return (
            self._labels_behind(self.value) if self._argument.role is Role.CLUSTERS else self.value
        )

    def _labels_behind(self, layer: Any) -> Any:
        """Points that only picture a result stand for it, since they may be just a sample."""
        record = record_of(layer)
        if not (record and record.drawn_from) or record.is_edited(layer):
            return layer
        twins = (x for x in self._suitable() if part_of(x) == record.drawn_from)
        return next(filter(unedited_record, twins), layer)
