"""Fetching one archive from the first mirror that delivers it whole."""

import hashlib
import threading
import time
import zlib

import requests
import urllib3

from ...errors import DataError
from ..dataset import OnProgress
from .catalogue import Archive

WINDOW = 5.0  # seconds over which a mirror's pace is judged
BRISK = 100_000  # bytes a second; a slower mirror waits until the others have had a turn
CRAWL = 2_000  # bytes a second; a slower mirror is given up


def fetch(archive: Archive, mirrors: list[str], on_progress: OnProgress | None) -> bytes:
    """The archive's verified bytes. The mirror that sent them moves to the front of `mirrors`."""
    reasons: dict[str, str] = {}
    attempts = [(mirror, BRISK if len(mirrors) > 1 else CRAWL) for mirror in mirrors]
    for mirror, least_pace in attempts:
        transfer = _Transfer(f"{mirror.rstrip('/')}/{archive.name}", archive)
        pace = transfer.watch(least_pace, on_progress)
        if pace is None and transfer.content is not None:
            mirrors.insert(0, mirrors.pop(mirrors.index(mirror)))
            return transfer.content
        if pace is None:
            reasons[mirror] = transfer.failure
        else:
            reasons[mirror] = f"too slow ({pace:.0f} bytes a second)" if pace else "stalled"
            if pace >= CRAWL:  # the slow part may be the user's own line
                attempts.append((mirror, CRAWL))
    listed = "".join(f"\n  {mirror}: {reason}" for mirror, reason in reasons.items())
    raise DataError(f"No mirror delivered {archive.name}.{listed}")


class _Transfer(threading.Thread):
    """One request, on its own thread: a socket timeout cannot end a server that drips."""

    def __init__(self, url: str, archive: Archive) -> None:
        super().__init__(daemon=True)
        self.url = url
        self.archive = archive
        self.received = bytearray()
        self.abandoned = False
        self.content: bytes | None = None
        self.failure = ""

    def watch(self, least_pace: float, on_progress: OnProgress | None) -> float | None:
        """Run to the end and return None, or give up and return the pace that was too slow."""
        self.start()
        since, before = time.monotonic(), 0
        while self.is_alive():
            self.join(0.05)
            now, count = time.monotonic(), len(self.received)
            if on_progress:
                on_progress(self.archive.name, min(count, self.archive.size), self.archive.size)
            if now - since >= WINDOW and self.is_alive():
                if (pace := (count - before) / (now - since)) < least_pace:
                    self.abandoned = True
                    return pace
                since, before = now, count
        return None

    def run(self) -> None:
        try:
            self.content = self._download()
        except DataError as error:
            self.failure = str(error)
        except requests.exceptions.SSLError:
            self.failure = "its TLS certificate or handshake was refused"
        except requests.ConnectionError:
            self.failure = "could not connect"
        except urllib3.exceptions.ProtocolError:
            self.failure = f"stopped early, after {len(self.received):,} bytes"
        except (OSError, ValueError, urllib3.exceptions.HTTPError, zlib.error) as error:
            self.failure = str(error)

    def _download(self) -> bytes:
        size = self.archive.size
        headers = {"Accept-Encoding": "identity"}
        with requests.get(self.url, headers=headers, stream=True, timeout=2 * WINDOW) as response:
            if response.status_code != 200:
                raise DataError(f"HTTP {response.status_code}")
            # Undecoded: some servers label a .gz file itself as Content-Encoding: gzip.
            while not self.abandoned and (piece := response.raw.read(4096, decode_content=False)):
                self.received += piece
                if len(self.received) > size * 1.01 + 1024:
                    raise DataError(f"sent more than the archive's {size:,} bytes")
        content = bytes(self.received)
        if not self._matches(content) and "gzip" in response.headers.get("Content-Encoding", ""):
            content = zlib.decompressobj(wbits=31).decompress(content, size + 1)
        if self._matches(content):
            return content
        if content.lstrip().startswith(b"<"):
            raise DataError("sent a web page")
        if len(content) < size:
            raise DataError(f"stopped early, after {len(content):,} of {size:,} bytes")
        raise DataError("sent a file with the wrong checksum")

    def _matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.archive.sha256
