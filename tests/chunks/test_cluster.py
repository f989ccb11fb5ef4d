"""The same graphs on a real cluster of two worker processes."""

import os
import signal

import dask.array as da
import pytest
import tifffile
from distributed import Client, LocalCluster
from helpers import assert_same, spotted
from typer.testing import CliRunner

import napari_micrograph as mg
from napari_micrograph.cli import app


def test_results_are_identical_even_if_a_worker_is_killed(tmp_path):
    image = spotted((200, 2300))
    tifffile.imwrite(tmp_path / "image.tif", image, tile=(128, 128), compression="zlib")
    expected = mg.run_recipe("particles", image)
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": None,
        "host": "127.0.0.1",
    }
    with LocalCluster(**options) as cluster:
        command = ["run", "particles", str(tmp_path / "image.tif"), "--out"]
        assert not CliRunner().invoke(app, [*command, str(tmp_path / "here")]).exit_code
        remote = [*command, str(tmp_path / "there"), "--scheduler", cluster.scheduler_address]
        assert not CliRunner().invoke(app, remote, catch_exceptions=False).exit_code
        assert cluster.scheduler.n_tasks > 10
        for name in ("objects.csv", "image/outlines.geojson"):
            assert (tmp_path / "there" / name).read_bytes() == (
                tmp_path / "here" / name
            ).read_bytes()
        assert_same(
            mg.open_image(tmp_path / "there/image/labels.ome.tif"), expected["labels"].result
        )

        marker = tmp_path / "killed"

        def dies_once(block, block_id=None):
            if block_id == (1, 4) and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
            return block

        marks = da.from_array(expected["marks"].result, 150)
        with Client(cluster):
            clusters = mg.cluster_marks(
                marks.map_blocks(dies_once, meta=marks._meta), eps=1.5, min_points=7
            )
            mg.save_image(clusters, tmp_path / "clusters.zarr")
            assert marker.exists()
            with mg.Job(lambda share: job.cancel()) as job, pytest.raises(mg.Cancelled):
                mg.measure_objects(clusters)
        assert_same(mg.open_image(tmp_path / "clusters.zarr"), expected["clusters"].result.clusters)
