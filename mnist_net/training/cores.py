"""Using several cores. NumPy lets go of Python's lock while it computes, so threads suffice."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
HANDOVER = 1e-4  # seconds

_libraries = cache(ThreadpoolController)  # finding them takes milliseconds
_lock = threading.Lock()
_limits: list[Any] = []  # one for each holder, so that the last to leave restores the first count


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS threads wait by spinning, which stalls our own threads and any other run."""
    with _lock:
        _limits.append(_libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()


def side_by_side(runs: Sequence[Iterator[Item]], on_failure: Callable[[], None]) -> Iterator[Item]:
    """Advance every run by one item, each on its own thread, and yield the first run's item.

    `on_failure` must make the runs that are under way end soon.
    """
    with _prompt_handovers(), ThreadPoolExecutor(len(runs)) as threads:
        while True:
            try:
                steps = [threads.submit(_advance, run) for run in runs]
                done, _ = wait(steps, return_when=FIRST_EXCEPTION)
                for step in done:
                    step.result()
            except BaseException:
                on_failure()
                raise
            if (item := steps[0].result()) is None:
                return
            yield item


@contextmanager
def _prompt_handovers() -> Iterator[None]:
    """Python lets a thread wait 5 ms for its lock, which is the time of many steps."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(HANDOVER)
    try:
        yield
    finally:
        if usual > 2 * HANDOVER:  # otherwise another run set it, and will put it back
            sys.setswitchinterval(usual)


def _advance(run: Iterator[Item]) -> Item | None:
    with np.errstate(all="ignore"):  # divergence is reported once, from the weights
        return next(run, None)
