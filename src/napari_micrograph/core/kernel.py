"""The one way in which loops are compiled."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba


def kernel(function: Callable[..., Any], *, cache: bool = True, **options: Any) -> Any:
    """Compile `function` on its first call.

    It is serial and runs without the GIL, because the chunk drivers own the threads: numba's own
    pool aborts Python when it is entered from several of them. Division follows NumPy, so that
    loops need no check for zero and can be vectorised.
    """
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )
    if cache:
        # Beside the source, or else in the user's cache folder. A container may have neither.
        with suppress(RuntimeError):
            compiled.enable_caching()
    return compiled


# For small helpers in hot loops, where passing arrays to a real call costs more than the work.
inline_kernel = partial(kernel, inline="always")
