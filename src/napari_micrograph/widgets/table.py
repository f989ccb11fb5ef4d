"""A table of results whose selected row follows the layer's selection, and the other way round."""

from typing import Any

import numpy as np
import pandas as pd
from napari import layers
from qtpy.QtCore import QAbstractTableModel, Qt
from qtpy.QtWidgets import QTableView

from napari_micrograph.core.tables import axis_column
from napari_micrograph.widgets.placement import layer_axes


class _Model(QAbstractTableModel):
    """Formats only the cells in view, so a million rows cost nothing."""

    def __init__(self, table: pd.DataFrame) -> None:
        super().__init__()
        self.table = table.drop(columns="geometry", errors="ignore").reset_index(drop=True)

    def rowCount(self, parent: Any = None) -> int:
        return len(self.table)

    def columnCount(self, parent: Any = None) -> int:
        return self.table.shape[1]

    def data(self, index: Any, role: Any = Qt.ItemDataRole.DisplayRole) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        value = self.table.iat[index.row(), index.column()]
        return f"{value:.6g}" if isinstance(value, float | np.floating) else str(value)

    def headerData(self, section: int, orientation: Any, role: Any = None) -> Any:
        is_title = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return str(self.table.columns[section]) if is_title else None

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        if column >= 0:
            self.beginResetModel()
            rising = order == Qt.SortOrder.AscendingOrder
            self.table = self.table.sort_values(
                self.table.columns[column], ascending=rising, ignore_index=True
            )
            self.endResetModel()


class LinkedTable(QTableView):
    def __init__(self, viewer: Any) -> None:
        super().__init__()
        self._viewer = viewer
        self._layer: Any = None
        self._following = False
        self.verticalHeader().hide()
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setMinimumHeight(140)
        viewer.layers.events.removed.connect(self._let_go_if_removed)

    def show_table(self, table: pd.DataFrame, layer: Any) -> None:
        if isinstance(self._layer, layers.Labels):
            self._layer.events.selected_label.disconnect(self._follow_layer)
        self._layer, self._model = layer, _Model(table)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setModel(self._model)
        self.setSortingEnabled(True)
        for column, name in enumerate(self._model.table.columns):  # measuring cells is slow
            self.setColumnWidth(column, 20 + self.fontMetrics().horizontalAdvance(f"{name:0<8}"))
        self.selectionModel().currentRowChanged.connect(self._lead_layer)
        if isinstance(layer, layers.Labels) and "label" in table:
            layer.events.selected_label.connect(self._follow_layer)

    def _let_go_if_removed(self, event: Any) -> None:
        if event.value is self._layer:
            event.value.events.disconnect(self._follow_layer)
            self._layer = None

    def _follow_layer(self, *_: object) -> None:
        rows = np.flatnonzero(self._model.table["label"] == self._layer.selected_label)
        if len(rows) and self.currentIndex().row() not in rows:
            self._following = True
            self.selectRow(int(rows[0]))
            self._following = False

    def _lead_layer(self, index: Any, *_: object) -> None:
        if self._following or not index.isValid() or self._layer not in self._viewer.layers:
            return
        row, layer = self._model.table.iloc[index.row()], self._layer
        axes = layer_axes(layer)
        if isinstance(layer, layers.Labels) and "label" in row:
            self._look_at(
                [row.get(axis_column(a), row.get(f"centroid_{a.lower()}_px")) for a in axes]
            )
            layer.selected_label = int(row["label"])
        elif isinstance(layer, layers.Shapes) and "cluster" in row and "cluster" in layer.features:
            keys = ["cluster", *map(axis_column, axes[:-2])]
            for shape in np.flatnonzero((layer.features[keys] == row[keys]).all(axis=1))[:1]:
                self._look_at(layer.data[shape].mean(axis=0))
                layer.selected_data = {int(shape)}

    def _look_at(self, position: Any) -> None:
        if any(coordinate is None for coordinate in position):  # not every table says
            return
        world, dims = self._layer.data_to_world(np.array(position, float)), self._viewer.dims
        dims.point = (*dims.point[: -len(world)], *world)
        self._viewer.scene.camera.center = tuple(dims.point[axis] for axis in dims.displayed)
