"""Preparing many pictures, on several cores once that repays starting the processes."""

import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from ...errors import DataError
from ..pixels import Pixels
from ..preparation import Preparation
from .prepare import prepare

TRIAL_SECONDS = 0.15
LONG_JOB_SECONDS = 2.0
MOST_PROCESSES = 8  # each holds a whole picture in memory


def prepare_many(paths: Sequence[Path], look: Preparation) -> Iterator[Pixels | DataError]:
    """Each picture's image, or the reason that it has none, in order."""
    spent = 0.0
    can_share = find_spec("joblib") is not None  # Pillow alone is enough for one core
    for done, path in enumerate(paths):
        left = spent / done * (len(paths) - done) if spent > TRIAL_SECONDS else 0
        if can_share and left > LONG_JOB_SECONDS:
            yield from _in_processes(paths[done:], look)
            return
        start = time.perf_counter()
        outcome = _attempt(path, look)
        spent += time.perf_counter() - start
        yield outcome


def _in_processes(paths: Sequence[Path], look: Preparation) -> Iterator[Pixels | DataError]:
    from joblib import Parallel, cpu_count, delayed

    # Absolute, because joblib reuses its processes, which stay in the folder they started in.
    jobs = (delayed(_attempt)(path.absolute(), look) for path in paths)
    yield from Parallel(min(cpu_count(), MOST_PROCESSES), return_as="generator")(jobs)


def _attempt(path: Path, look: Preparation) -> Pixels | DataError:
    try:
        return prepare(path, look)
    except DataError as error:
        return DataError(str(error))  # without the traceback, which would keep the picture alive
