"""Blocks that wait between two passes without filling the memory."""

import weakref
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import numpy as np
from imagecodecs import zstd_decode, zstd_encode

_MOST_BYTES_IN_MEMORY = 2**15


class Parked:
    """A compressed block, in a temporary file unless it is small. It can travel between workers."""

    def __init__(self, packed: bytes, shape: tuple[int, ...], dtype: np.dtype) -> None:
        self.shape, self.dtype = shape, dtype
        self._place: bytes | Path = packed
        if len(packed) > _MOST_BYTES_IN_MEMORY:
            with NamedTemporaryFile(prefix="napari-micrograph-", delete=False) as file:
                self._place = Path(file.name)
                weakref.finalize(self, self._place.unlink, missing_ok=True)
                file.write(packed)

    @classmethod
    def of(cls, block: np.ndarray) -> "Parked":
        return cls(bytes(zstd_encode(block.tobytes(), 1)), block.shape, block.dtype)

    def block(self) -> np.ndarray:
        return np.frombuffer(zstd_decode(self._packed()), self.dtype).reshape(self.shape)

    def _packed(self) -> bytes:
        return self._place.read_bytes() if isinstance(self._place, Path) else self._place

    def __reduce__(self) -> tuple[Any, ...]:
        return Parked, (self._packed(), self.shape, self.dtype)
