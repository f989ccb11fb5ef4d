"""Keeping BLAS's own threads from fighting ours. On a busy machine they cost several times over."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)
_lock = Lock()
_limits: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, and lasts until all such blocks have ended."""
    with _lock:
        # Entered and left as a context, or no other thread could ever set a limit again.
        _limits.append(_libraries().limit(limits=1, user_api="blas").__enter__())
    try:
        yield
    finally:
        with _lock:
            _limits.pop().__exit__(None, None, None)
