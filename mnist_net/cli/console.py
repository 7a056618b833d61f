"""How every command talks: results on stdout, the rest on stderr, and never a traceback."""

import errno
import io
import json
import logging
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import click

from ..errors import MnistNetError, SettingsError

INTERRUPTED = 130
LINES_AT_ONCE = 1000


class Command(click.Command):
    """Turns failures into a message and an exit status."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
        kwargs["context_settings"] = settings
        super().__init__(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        log, handler = logging.getLogger("mnist_net"), _Notices()
        log.addHandler(handler)
        try:
            try:
                return super().invoke(ctx)
            finally:
                progress.close()
                log.removeHandler(handler)
        except SettingsError as error:
            raise click.UsageError(str(error), ctx) from None
        except MnistNetError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}.") from None
        except MemoryError:
            raise click.ClickException("Out of memory. Use less data or a smaller model.") from None
        except KeyboardInterrupt:
            notice("Interrupted.")
            ctx.exit(INTERRUPTED)


class Progress:
    """One tqdm bar at a time, on a terminal only. Call it with (what, done, total)."""

    def __init__(self) -> None:
        self.bar: Any = None
        self.what = ""  # a bar that TQDM_DISABLE turns off does not keep it

    def __call__(self, what: str, done: int, total: int) -> None:
        if not (sys.stderr and sys.stderr.isatty()):
            return
        if self.bar is None or self.what != what or done < self.bar.n:
            from tqdm import tqdm

            self.close()
            self.what, unit = what, "B" if what.endswith(".gz") else " images"
            self.bar = tqdm(desc=what, total=total, unit=unit, unit_scale=True, leave=False)
        self.bar.update(done - self.bar.n)
        if done >= total:
            self.close()

    def clear(self) -> None:
        """Make way for a line of text. The bar returns at its next update."""
        if self.bar is not None:
            self.bar.clear()

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(record.getMessage())


progress = Progress()


def say(text: str = "") -> None:
    """Print a result. If the reader has gone, as `head` does, the work still finishes."""
    _write(text, sys.stdout)


def notice(text: str) -> None:
    _write(text, sys.stderr)


def say_json(document: object) -> None:
    say(json.dumps(document, allow_nan=False))


def say_json_list(items: Iterator[object]) -> None:
    """One JSON list, written as it is made, so that its length costs no memory."""
    opening = "["
    while some := list(islice(items, LINES_AT_ONCE)):
        say(opening + json.dumps(some, allow_nan=False)[1:-1])
        opening = ","
    say("]" if opening == "," else "[]")


def say_lines(lines: Iterator[str]) -> None:
    while some := list(islice(lines, LINES_AT_ONCE)):
        say("\n".join(some))


def table(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    """Columns padded to line up: those in `left` to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[i]) if i in left else cell.rjust(widths[i])
            for i, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )


def printable(name: str) -> str:
    """Users' text, with anything that would steer the terminal spelled out."""
    return name if name.isprintable() else repr(name)[1:-1]


def shell_line(words: Iterable[object]) -> str:
    """A command that the user can paste: into cmd.exe on Windows, or else a POSIX shell."""
    return " ".join(map(_cmd_quoted if sys.platform == "win32" else shlex.quote, map(str, words)))


def _cmd_quoted(word: str) -> str:
    if re.fullmatch(r"[\w./:\\-]+", word):
        return word
    # cmd.exe expands %NAME% even in quotes, and a backslash before a quote would escape it.
    parts = (re.sub(r'(\\+)(?="|$)', r"\1\1", part).replace('"', '""') for part in word.split("%"))
    return "^%".join(f'"{part}"' for part in parts)


def _write(text: str, stream: Any) -> None:
    progress.clear()
    try:
        print(text, file=stream, flush=True)
    except OSError as error:
        if not isinstance(error, BrokenPipeError) and error.errno != errno.EINVAL:  # on Windows
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
