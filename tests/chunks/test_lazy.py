import dask.array as da
import numpy as np
import pytest
from helpers import assert_same, spotted
from threadpoolctl import threadpool_info

import napari_micrograph as mg
from napari_micrograph.chunks import run_threads
from napari_micrograph.chunks.blas import one_blas_thread
from napari_micrograph.chunks.drivers import loaded_together, map_tiles
from napari_micrograph.chunks.storing import stored_together
from napari_micrograph.core import current_job


def unreadable(block):
    raise AssertionError("a chunk was read")


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        (mg.sobel, {}),
        (mg.gaussian, {"sigma": 3}),
        (mg.ca_edges, {"delta": 5}),
        (mg.ca_edges, {"rule": "wongthanavasu"}),
        (mg.threshold, {"level": 5}),
        (mg.mark_spots, {"size": 32, "level": 5}),
        (mg.label_objects, {}),
        (mg.cluster_marks, {"eps": 2, "min_points": 5}),
    ],
)
def test_a_call_with_its_settings_given_reads_nothing(method, settings):
    huge = da.zeros((100_000, 100_000), dtype="u1", chunks=256).map_blocks(
        unreadable, meta=np.empty((0, 0), "u1")
    )
    assert method.outputs(method(huge, **settings))[0].value.shape == huge.shape


@pytest.mark.parametrize("lazy", [False, True])
def test_progress_rises_to_one(lazy):
    image, shares = spotted((1200, 1200)), []
    with mg.Job(shares.append):
        mg.threshold.run(da.from_array(image, 300) if lazy else image)
    assert 0 < shares[0] <= shares[-1] == 1


@pytest.mark.parametrize("to_disk", [False, True])
def test_results_computed_together_share_their_work(to_disk, tmp_path):
    image, seen = spotted((600, 700)), []

    def costly(tile, block):
        seen.append(tile.key)
        return block + 1

    shared = map_tiles(costly, mg.Micrograph(da.from_array(image, 300)), dtype=np.uint8)
    parts = [mg.sobel(shared), mg.threshold(shared, level=120)]
    done = (
        stored_together(parts, [tmp_path / n for n in "ab"]) if to_disk else loaded_together(parts)
    )
    assert len(seen) == len(set(seen)) == 6
    assert_same(tuple(done), (mg.sobel(image + 1), mg.threshold(image + 1, level=120)))


def test_a_slice_of_a_result_computes_only_the_chunks_near_it():
    seen = []

    def chunk(block_id):
        seen.append(block_id)
        return spotted((64, 64), seed=sum(block_id))

    huge = da.map_blocks(chunk, chunks=((64,) * 1000,) * 2, meta=np.empty((0, 0), "u1"))
    edges = mg.sobel(mg.gaussian(huge))[640:704, 640:704].compute()
    assert len(seen) == 25
    assert_same(edges, mg.sobel(mg.gaussian(huge[576:768, 576:768].compute()))[64:128, 64:128])


def test_blas_gets_its_threads_back_when_limits_end_out_of_order():
    def threads():
        return [own["num_threads"] for own in threadpool_info() if own["user_api"] == "blas"]

    before, first, second = threads(), one_blas_thread(), one_blas_thread()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert 1 in threads()
    second.__exit__(None, None, None)
    assert threads() == before


def test_a_task_in_the_thread_pool_hears_of_a_cancel():
    heard = []

    def task(item):
        job.cancel()
        with pytest.raises(mg.Cancelled):
            current_job().check()
        heard.append(item)

    with mg.Job() as job, pytest.raises(mg.Cancelled):
        run_threads(task, range(2))
    assert heard
