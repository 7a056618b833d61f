"""Holding NumPy's matrix library to one thread.

OpenBLAS's threads wait for each other by spinning. On small products they gain little, and once
the cores are shared, with another run or our own second thread, training is many times slower.
"""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

# As NumPy 2's wheels, NumPy 1's wheels and system builds spell it.
SPELLINGS = (
    "scipy_openblas_{}_num_threads64_",
    "openblas_{}_num_threads64_",
    "openblas_{}_num_threads",
)

_lock = threading.Lock()
_earlier: list[int] = []  # one count for each holder, so that the last to leave restores the first


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Does nothing if NumPy uses another library."""
    library = ctypes.CDLL(import_module("numpy.linalg._umath_linalg").__file__)
    name = next((name for name in SPELLINGS if hasattr(library, name.format("set"))), None)
    if name is None:
        yield
        return
    with _lock:
        _earlier.append(library[name.format("get")]())
        library[name.format("set")](1)
    try:
        yield
    finally:
        with _lock:
            library[name.format("set")](_earlier.pop())
