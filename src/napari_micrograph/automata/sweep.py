"""Compiles one phase of a rule into a loop over all cells."""

import zlib
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numba.extending import register_jitable

from napari_micrograph.automata.cell_copies import copy_cell, copy_neighbours, store_cell, unrolled
from napari_micrograph.automata.narrow import NarrowIntegers
from napari_micrograph.core.kernel import kernel


@cache
def rule_part(function: Callable[..., Any]) -> Callable[..., Any]:
    """Let rules call `function`. It stays plain Python, so numba's cache knows it by name."""
    options = {"forceinline": True, "error_model": "numpy", "pipeline_class": NarrowIntegers}
    return register_jitable(**options)(function)


@lru_cache(maxsize=256)
def compiled_sweep(phase: Callable[..., None], neighbours: int, record: np.dtype) -> Any:
    """``sweep(old, new, starts, width, offsets, settings)``, on rows of flat arrays of cells."""
    phase = rule_part(getattr(phase, "py_func", phase))

    def sweep(old: Any, new: Any, starts: Any, width: int, offsets: Any, settings: tuple) -> None:
        away = unrolled(offsets, neighbours)
        for start in starts:
            for i in range(start, start + width):
                cell = copy_cell(old, i)
                if neighbours:
                    phase(cell, copy_neighbours(old, i, away, neighbours), *settings)
                else:
                    phase(cell, *settings)
                store_cell(new, i, cell)

    # Cached machine code is found by name, so each variant needs its own.
    variant = zlib.crc32(f"{phase.__module__} {neighbours} {record}".encode())
    sweep.__qualname__ = f"sweep_{phase.__name__.strip('<>')}_{variant:x}"
    # The cache would not notice when users edit their rules.
    is_built_in = (phase.__module__ or "").startswith(f"{__package__}.")
    return kernel(sweep, cache=is_built_in)
