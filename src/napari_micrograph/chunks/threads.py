"""The thread pool behind every method's use of several cores."""

import ctypes
import platform
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import TypeVar

import numba

from napari_micrograph.core import Job, current_job
from napari_micrograph.core.job import PartOf

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKERS: int = numba.config.NUMBA_NUM_THREADS  # only the cores that a batch queue has granted
_cores_are_busy: ContextVar[bool] = ContextVar("cores are busy", default=False)


def run_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """``function(item)`` for each item, in order, with progress and cancellation."""
    items, job = list(items), current_job()
    job.check()
    alone = len(items) < 2 or _cores_are_busy.get()
    pool = ThreadPoolExecutor(WORKERS, "micrograph", _begin_thread, (job,))
    results = []
    try:
        for result in map(function, items) if alone else pool.map(function, items):
            results.append(result)
            job.report(len(results) / len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _begin_thread(job: Job) -> None:
    _cores_are_busy.set(True)
    PartOf(job).__enter__()  # for as long as the thread lives


@contextmanager
def on_one_thread(wanted: bool = True) -> Iterator[None]:
    """For a task among many of another pool, where more threads would only take more memory."""
    token = _cores_are_busy.set(wanted)
    try:
        yield
    finally:
        _cores_are_busy.reset(token)


def even_slices(length: int, most: int) -> list[slice]:
    """Slices of at most `most` items that cover `length`, in a number that suits the cores."""
    count = max(1, -(-length // most))
    if count > 1:
        count = min(length, -(-count // WORKERS) * WORKERS)
    return equal_slices(length, count)


def equal_slices(length: int, count: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise(length * i // count for i in range(count + 1))]


def release_memory() -> None:
    """Hand back what finished threads have freed. glibc would keep hundreds of megabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
