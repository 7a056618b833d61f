"""Fetching one archive from the first mirror that delivers it whole."""

import hashlib
import zlib
from collections.abc import Callable
from concurrent import futures
from threading import Thread
from typing import TypeVar

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry, exceptions

from ...errors import DataError
from ..dataset import OnProgress
from .catalogue import Archive

T = TypeVar("T")

PIECE = 10_000  # bytes that a mirror must send in each wait
WAIT, LAST_WAIT = 5.0, 30.0  # seconds; a mirror gets longer once all the others have failed
SILENCE = 20.0  # seconds after which a request is sent again
BUSY = (429, 500, 502, 503, 504)
# The pauses are 0, 1 and 2 seconds. Retry-After is ignored, as it may ask for hours.
RETRY = Retry(
    total=3, connect=0, other=0, status_forcelist=BUSY, backoff_factor=0.5,
    respect_retry_after_header=False, raise_on_status=False,
)  # fmt: skip
FAILURES = (OSError, ValueError, futures.TimeoutError, exceptions.HTTPError, zlib.error)
REASONS = {  # the first that fits
    futures.TimeoutError: "stalled",
    exceptions.ReadTimeoutError: "stalled",
    exceptions.ProtocolError: "stopped early",
    requests.exceptions.ProxyError: "the proxy failed. Check HTTPS_PROXY and HTTP_PROXY",
    requests.exceptions.SSLError: "its TLS certificate or handshake was refused",
    requests.ConnectionError: "could not connect",
}


def fetch(archive: Archive, faults: dict[str, str], on_progress: OnProgress | None) -> bytes:
    """The archive's verified bytes. `faults` keeps each mirror's latest, or "" if it has none."""
    for mirror in sorted(faults, key=lambda each: bool(faults[each])):
        faults[mirror] = ""
        wait = WAIT if list(faults.values()).count("") > 1 else LAST_WAIT
        try:
            return _download(f"{mirror.rstrip('/')}/{archive.name}", archive, wait, on_progress)
        except FAILURES as error:
            known = (reason for kind, reason in REASONS.items() if isinstance(error, kind))
            faults[mirror] = next(known, str(error))
    listed = "".join(f"\n  {mirror}: {fault}" for mirror, fault in faults.items())
    raise DataError(f"No mirror delivered {archive.name}.{listed}")


def _download(url: str, archive: Archive, wait: float, on_progress: OnProgress | None) -> bytes:
    session, headers = requests.Session(), {"Accept-Encoding": "identity"}
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=RETRY))
    reply = _within(wait, lambda: session.get(url, headers=headers, stream=True, timeout=SILENCE))
    if reply.status_code != 200:
        raise DataError(f"HTTP {reply.status_code}")
    received = bytearray()
    # Undecoded: some servers label a .gz file itself as Content-Encoding: gzip.
    while piece := _within(wait, lambda: reply.raw.read(PIECE, decode_content=False)):
        received += piece
        if len(received) > archive.size * 1.01 + 1024:
            raise DataError(f"sent more than the archive's {archive.size:,} bytes")
        if on_progress:
            on_progress(archive.name, min(len(received), archive.size), archive.size)

    content = bytes(received)
    if not _matches(content, archive) and "gzip" in reply.headers.get("Content-Encoding", ""):
        content = zlib.decompressobj(wbits=31).decompress(content, archive.size + 1)
    if _matches(content, archive):
        return content
    if content.lstrip().startswith(b"<"):
        raise DataError("sent a web page")
    raise DataError("stopped early" if len(content) < archive.size else "failed its checksum")


def _matches(content: bytes, archive: Archive) -> bool:
    return hashlib.sha256(content).hexdigest() == archive.sha256


def _within(seconds: float, call: Callable[[], T]) -> T:
    """`call()`, or a TimeoutError. A socket's own timeout cannot end a server that drips."""
    outcome: futures.Future[T] = futures.Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=work, daemon=True).start()  # an executor's thread would hold up the exit
    return outcome.result(seconds)
