"""Unpacking a named set's archives, which is the slowest part of a short run.

This module imports no NumPy, so `mnist-train` can start unpacking while NumPy loads.
"""

import zlib
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from ...errors import DataError

PACKAGED_MNIST = Path(__file__).parent / "mnist"

_begun: dict[Path, Future[bytes]] = {}


def begin_unpacking(paths: Iterable[Path]) -> None:
    threads = ThreadPoolExecutor(2)
    _begun.update({path: threads.submit(_gunzip, path) for path in paths if path not in _begun})
    threads.shutdown(wait=False)


def unpack(paths: Sequence[Path]) -> list[bytes]:
    jobs = [_begun.pop(path, None) for path in paths]
    with ThreadPoolExecutor(2) as threads:
        started = [job or threads.submit(_gunzip, p) for job, p in zip(jobs, paths, strict=True)]
        return [job.result() for job in started]


def _gunzip(path: Path) -> bytes:
    packed = path.read_bytes()
    try:
        # gzip ends with the unpacked size, which lets zlib fill one buffer in one call.
        return zlib.decompress(packed, wbits=31, bufsize=int.from_bytes(packed[-4:], "little"))
    except zlib.error:
        raise DataError(f"{path} is damaged. Install mnist-net again.") from None
