"""Keeping a costly step's last result, so that a widget's next run on the same pixels is quick."""

import zlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")

_memory: ContextVar[dict | None] = ContextVar("memory", default=None)


@contextmanager
def remembering(memory: dict) -> Iterator[None]:
    """Let `remembered` keep its last result in `memory` within this block."""
    token = _memory.set(memory)
    try:
        yield
    finally:
        _memory.reset(token)


def remembered(
    make: Callable[[], Result], blocks: Sequence[np.ndarray], *settings: Hashable
) -> Result:
    """``make()``, or what it gave last time if the `blocks` and `settings` are the same."""
    if (memory := _memory.get()) is None:
        return make()
    key = (*settings, *((block.shape, block.dtype, zlib.crc32(block.data)) for block in blocks))
    result = memory[key] if key in memory else make()
    memory.clear()
    memory[key] = result
    return result
