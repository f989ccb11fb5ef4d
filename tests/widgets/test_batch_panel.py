import threading

import imageio.v3 as iio
import pandas as pd
import pytest
from helpers import spotted
from napari.qt.threading import WorkerBase

from napari_micrograph.recipes import batch
from napari_micrograph.widgets import batch as batch_panel


@pytest.fixture
def panel(viewer, qtbot, tmp_path):
    for seed in range(2):
        iio.imwrite(tmp_path / f"field{seed}.png", spotted(seed=seed))
    panel = batch_panel.BatchPanel(viewer)
    qtbot.addWidget(panel.native)
    panel.folder.value = tmp_path
    return panel


@pytest.fixture
def press_run(qtbot):
    """The shared one expects a method's panel."""

    def press_run(panel, expect):
        panel.button.native.click()
        qtbot.waitUntil(lambda: panel.background.job is None, timeout=60_000)
        assert expect in panel.status.value

    return press_run


def test_a_folder_gives_a_table_failures_and_a_report(panel, press_run, tmp_path, monkeypatch):
    (tmp_path / "bad.png").write_text("no picture")
    panel.pixel_size.value = "0,5"
    press_run(panel, "Analysed 2 of 3 images. 1 failed.")
    table = pd.read_csv(tmp_path / "particles-results/objects.csv")
    assert (table["area_um2"] == table["area_px"] / 4).all()
    assert panel.failures.toPlainText().startswith("bad.png: Cannot read")
    opened = []
    monkeypatch.setattr(batch_panel.QDesktopServices, "openUrl", opened.append)
    panel.report_button.native.click()
    assert opened[0].toLocalFile() == (tmp_path / "particles-results/report.html").as_posix()
    panel.pixel_size.value = ""
    press_run(panel, "allow replacing earlier results above")


def test_run_goes_on_after_cancel(panel, press_run, qtbot, tmp_path, monkeypatch):
    gate, open_any = threading.Event(), batch.open_any

    def held(path):
        assert path.stem == "field0" or gate.wait(60)
        return open_any(path)

    monkeypatch.setattr(batch, "open_any", held)
    panel.out.value = tmp_path / "out"
    panel.button.native.click()
    qtbot.waitUntil(lambda: panel.status.value == "field1.png: reading", timeout=60_000)
    assert panel.progress.native.format() == "1 of 2"
    panel.button.native.click()
    assert "Cancelled" in panel.status.value
    gate.set()
    qtbot.waitUntil(lambda: not WorkerBase._worker_set, timeout=60_000)
    press_run(panel, "Analysed 2 of 2 images, 1 of them in an earlier run.")


def test_bad_fields_are_explained(panel, press_run, tmp_path):
    panel.recipe.value = tmp_path / "missing.toml"
    press_run(panel, "neither a file nor")
    panel.pixel_size.value = "small"
    press_run(panel, "as a number")
    panel.folder.value = None
    press_run(panel, "Choose the folder")
