"""Keeping a folder of verified archives, fetching whichever are missing or damaged."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

from ...errors import DataError
from ...files import check_writable, write_atomically
from ..dataset import OnProgress
from .catalogue import Archive

log = logging.getLogger(__name__)


def ensure_archives(
    archives: Sequence[Archive],
    folder: Path,
    mirrors: Sequence[str],
    on_progress: OnProgress | None = None,
) -> None:
    """Afterwards `folder` holds every archive, whole. A complete folder causes no request."""
    faults = dict.fromkeys(mirrors, "")
    for archive in archives:
        path = folder / archive.name
        found = path.read_bytes() if path.exists() else None
        digest = hashlib.sha256(found or b"").hexdigest()
        if digest == archive.sha256:
            continue
        check_writable(path)
        from .download import fetch  # requests takes as long to import as NumPy

        try:
            content = fetch(archive, faults, on_progress)
        except DataError as error:
            names = ", ".join(each.name for each in archives)
            raise DataError(
                f"{error}\nTry another --mirror, or put these files in {folder} yourself: {names}"
            ) from None
        # The odd file is written aside rather than renamed: by now, another run may have
        # put a good one under its name.
        aside = {}
        if found is not None:
            kept = path.with_name(f"{path.name}.damaged-{digest[:8]}")
            aside = {kept: found}
        write_atomically({**aside, path: content})
        if aside:
            log.warning("%s failed its checksum and was moved aside, to %s.", path, kept.name)
