"""Keeping BLAS's own threads from fighting ours. On a busy machine they cost several times over."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)  # finding them takes milliseconds


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield
