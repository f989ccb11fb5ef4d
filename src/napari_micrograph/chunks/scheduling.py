"""Computing dask graphs with progress and cancellation, on threads or on the active cluster."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import dask
from dask.base import get_scheduler

from napari_micrograph.chunks.blas import one_blas_thread
from napari_micrograph.core import InputError, Job, current_job


@one_blas_thread()
def compute(*collections: Any) -> tuple[Any, ...]:
    """Like `dask.compute`."""
    job = current_job()
    job.check()
    if client := getattr(get_scheduler(), "__self__", None):
        return _on_cluster(client, collections, job)

    def report(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
        done = len(state["finished"])
        job.report(done / (done + sum(len(state[k]) for k in ("ready", "waiting", "running"))))

    return dask.compute(*collections, callbacks=[(None, None, None, report, None)])


def _on_cluster(client: Any, collections: tuple[Any, ...], job: Job) -> tuple[Any, ...]:
    from distributed import futures_of, wait

    # Leaving early drops these, upon which the scheduler abandons their tasks.
    persisted = client.persist(list(collections))
    waiting = chunks = futures_of(persisted)
    try:
        while waiting and all(chunk.status != "error" for chunk in chunks):
            with suppress(TimeoutError):
                wait(waiting, timeout=0.25)
            waiting = [chunk for chunk in waiting if not chunk.done()]
            job.report(1 - len(waiting) / len(chunks))
        return dask.compute(*persisted)
    finally:
        del persisted, waiting, chunks  # a traceback would keep them alive


@contextmanager
def cluster_at(address: str) -> Iterator[None]:
    """Send lazy work to the dask.distributed scheduler at `address`."""
    from distributed import Client

    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"There is no dask scheduler at {address}: {error}") from None
    with client:
        yield
