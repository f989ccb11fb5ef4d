"""The pieces from which panels are laid out."""

from collections.abc import Callable
from typing import Any

from magicgui import widgets
from qtpy.QtCore import QEvent, QSize, Qt
from qtpy.QtWidgets import QLabel, QScrollArea, QSizePolicy, QVBoxLayout, QWidget


def wrapped_text(text: str) -> Any:
    label = widgets.Label(value=text)
    label.native.setTextFormat(Qt.TextFormat.PlainText)
    label.native.setWordWrap(True)
    label.native.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.native.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Minimum)
    return label


def show_message(label: Any, message: str, error: bool) -> None:
    label.value = message
    label.native.setStyleSheet("color: #e5675f" * error)


def when_closed(panel: Any, action: Callable[[], None]) -> None:
    """napari tells a panel that its dock has closed only by taking its parent away."""
    panel.native_parent_changed.connect(lambda: action() if panel.native.parent() is None else None)


def button_row(*buttons: Any) -> Any:
    row = widgets.Container(widgets=buttons, layout="horizontal", labels=False)
    row.margins = (0, 0, 0, 0)
    return row


def make_scrolling(container: Any) -> Any:
    """Let a container scroll instead of pushing the window past the screen. Returns its layout."""
    body, area = QWidget(), _Scrolling(widgetResizable=True)
    body.setLayout(container.native.layout())
    area.setWidget(body)
    area.setFrameShape(area.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    outer = QVBoxLayout(container.native)
    outer.setContentsMargins(0, 0, 0, 0)
    outer.addWidget(area)
    return body.layout()


class _Scrolling(QScrollArea):
    """As wide as its content needs."""

    def minimumSizeHint(self) -> QSize:
        bar = self.verticalScrollBar().sizeHint().width()
        return QSize(self.widget().minimumSizeHint().width() + bar, 80)

    def sizeHint(self) -> QSize:
        return QSize(self.minimumSizeHint().width(), self.widget().sizeHint().height())

    def eventFilter(self, watched: Any, event: Any) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().eventFilter(watched, event)


def aligned_form(rows: list[Any]) -> Any:
    form = _AlignedForm(widgets=rows)
    form.margins = (0, 0, 0, 0)
    form.align()
    return form


class _AlignedForm(widgets.Container):
    def insert(self, key: int, widget: Any) -> None:
        super().insert(key, widget)
        self.align()

    def align(self) -> None:
        """magicgui measures the labels before napari's larger font applies, and so cuts them."""
        labels = [row.native.parent().findChild(QLabel) for row in self]
        width = max(label.fontMetrics().horizontalAdvance(label.text()) for label in labels)
        for label in labels:
            label.setMinimumWidth(round(1.15 * width) + 6)
