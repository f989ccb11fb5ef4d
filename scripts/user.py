"""Drives a real napari window by what is written on it, as someone who follows a tutorial does."""

from pathlib import Path
from typing import Any

import napari
from PIL import Image
from qtpy.QtCore import Qt, QThreadPool
from qtpy.QtTest import QTest
from qtpy.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QDockWidget,
    QLabel,
    QTabWidget,
)


class User:
    def __init__(self) -> None:
        self.viewer = napari.Viewer()
        self.viewer.window.resize(1366, 768)
        self.window = self.viewer.window._qt_window
        self.panel: Any = None
        self.wait()

    def menu(self, *path: str) -> None:
        """Choose a menu entry. A panel that it opens replaces the one before."""
        before, menu = set(self.window.findChildren(QDockWidget)), self.window.menuBar()
        for text in path:
            entries = {action.text().replace("&", ""): action for action in menu.actions()}
            (action,) = (entries[name] for name in entries if name.startswith(text))
            if menu := action.menu():
                menu.aboutToShow.emit()
        action.trigger()
        self.wait()
        for dock in set(self.window.findChildren(QDockWidget)) - before:
            if self.panel:
                self.viewer.window.remove_dock_widget(self.panel)
            self.panel = dock
        self.wait()

    def press(self, text: str) -> None:
        (button,) = (b for b in self._in_view(QAbstractButton) if b.text().startswith(text))
        assert button.isEnabled(), text
        button.click()
        self.wait()

    def run(self) -> None:
        (button,) = (b for b in self._in_view(QAbstractButton) if b.text() == "Run")
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        self.wait()

    def set(self, label: str, value: str | int) -> None:
        """Choose an entry, a tick or a whole number in the row with that label."""
        row = next(x for x in self._in_view(QLabel) if x.text() == label).parent()
        for switch in row.findChildren(QAbstractButton):
            if switch.text() == "auto":
                switch.setChecked(False)
        if isinstance(value, bool):
            row.findChild(QAbstractButton).setChecked(value)
        elif isinstance(value, int):
            row.findChild(QAbstractSpinBox).setValue(value)
        else:
            box = row.findChild(QComboBox)
            index = [box.itemText(n) for n in range(box.count())].index(value)
            box.setCurrentIndex(index)
            box.activated.emit(index)
        self.wait()

    def tab(self, text: str) -> None:
        (tabs,) = self._in_view(QTabWidget)
        tabs.setCurrentIndex([tabs.tabText(n) for n in range(tabs.count())].index(text))
        self.wait()

    def reads(self, text: str) -> None:
        said = [label.text() for label in self._in_view(QLabel)]
        assert any(text in line for line in said), (text, said)

    def wait(self) -> None:
        """Until nothing has run in the background for a moment."""
        calm = 0
        while calm < 4:
            QTest.qWait(80)
            buttons = {b.text() for b in self.window.findChildren(QAbstractButton) if b.isVisible()}
            is_busy = "Cancel" in buttons or QThreadPool.globalInstance().activeThreadCount()
            calm = 0 if is_busy else calm + 1

    def photograph(self, path: Path) -> None:
        self.wait()
        picture = Image.fromarray(self.viewer.window.screenshot(flash=False)[..., :3])
        assert picture.size == (1366, 768), f"The window has grown to {picture.size}."
        picture.save(path, quality=80, subsampling=0, optimize=True)

    def _in_view(self, kind: type) -> list[Any]:
        return [widget for widget in self.panel.findChildren(kind) if widget.isVisible()]
