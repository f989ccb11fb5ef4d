"""The same graphs on a real cluster of two worker processes."""

import os
import signal

import dask.array as da
import numpy as np
import pytest
import tifffile
from cases import all_cases
from distributed import Client, LocalCluster
from helpers import assert_same, spotted
from typer.testing import CliRunner

import napari_micrograph as mg
from napari_micrograph.cli import app
from napari_micrograph.core import Role

TWO_WORKERS = {
    "n_workers": 2,
    "threads_per_worker": 1,
    "dashboard_address": None,
    "host": "127.0.0.1",
}


def test_every_method_gives_the_same_result(subtests):
    def chunked(role, data):
        is_raster = isinstance(data, np.ndarray) and role is not Role.POINTS
        return da.from_array(data, (50, 70)) if is_raster else data

    # The results come first, so that the workers find the kernels compiled.
    firsts = {case.method: case for case in reversed(all_cases()) if not case.bounded}
    calls = [(case, case.inputs()) for case in firsts.values()]
    results = [case.call(*inputs) for case, inputs in calls]
    with LocalCluster(**TWO_WORKERS) as cluster, Client(cluster):
        for (case, inputs), expected in zip(calls, results, strict=True):
            roles = (argument.role for argument in case.method.inputs)
            with subtests.test(str(case)):
                assert_same(case.call(*map(chunked, roles, inputs)), expected)


def test_results_are_identical_even_if_a_worker_is_killed(tmp_path):
    image = spotted((200, 2300))
    tifffile.imwrite(tmp_path / "image.tif", image, tile=(128, 128), compression="zlib")
    expected = mg.run_recipe("particles", image)
    with LocalCluster(**TWO_WORKERS) as cluster:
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
