"""The one way in which loops are compiled."""

import numba

# Serial and without the GIL, because the chunk drivers own the threads: numba's own thread pool
# aborts Python when it is entered from several of them. Division follows NumPy, so that loops
# need no check for zero and can be vectorised.
kernel = numba.njit(nogil=True, cache=True, error_model="numpy")

# For small helpers in hot loops, where passing arrays to a real call costs more than the work.
inline_kernel = numba.njit(nogil=True, cache=True, error_model="numpy", inline="always")
