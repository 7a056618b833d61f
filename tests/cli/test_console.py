import errno
import io
import os
import shlex
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnist_net.cli import console
from support import python

ON_A_TERMINAL = """
import sys
from mnist_net.cli.console import progress, say
sys.stderr.isatty = lambda: True
for what, done in [("Epoch 1", 1), ("Epoch 1", 2), ("Epoch 2", 1), ("Epoch 2", 3)]:
    progress(what, done, 3)
    say(str(done))
"""


@pytest.mark.parametrize("disabled", [False, True])
def test_progress_follows_tqdm_disable(monkeypatch, disabled):
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    if disabled:
        monkeypatch.setenv("TQDM_DISABLE", "1")
    done = python(ON_A_TERMINAL)
    assert (done.returncode, done.stdout.split()) == (0, list("1213"))
    assert ("Epoch 2" in done.stderr) != disabled


def failing_stream(code):
    """A stream whose writes fail for as long as its descriptor leads to its own file."""

    class Failing(io.FileIO):
        def write(self, content):
            if os.path.samestat(os.fstat(self.fileno()), self.first):
                raise OSError(code, os.strerror(code))
            return super().write(content)

    raw = Failing("out", "w")
    raw.first = os.fstat(raw.fileno())
    return io.TextIOWrapper(raw)


@pytest.mark.parametrize("code", [errno.EPIPE, errno.EINVAL], ids=["posix", "windows"])
def test_a_closed_pipe_is_quiet(monkeypatch, code):
    with failing_stream(code) as stream:
        monkeypatch.setattr(sys, "stdout", stream)
        console.say("unread")
        assert stream.buffer.write(b"as at exit") == 10


def test_a_full_disk_is_not_taken_for_a_closed_pipe(monkeypatch):
    with failing_stream(errno.ENOSPC) as stream:
        monkeypatch.setattr(sys, "stdout", stream)
        with pytest.raises(OSError, match="No space"):
            console.say("lost")


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"models\model-001.npz", r"models\model-001.npz"),
        (r"C:\My Data\it's.csv", '"C:\\My Data\\it\'s.csv"'),
        ("R&D(1)^.csv", '"R&D(1)^.csv"'),
        ("my data\\", '"my data\\\\"'),
        ("a%PATH%b", '"a"^%"PATH"^%"b"'),
        ("", '""'),
    ],
)
def test_a_line_for_cmd_exe(monkeypatch, word, quoted):
    monkeypatch.setattr(sys, "platform", "win32")
    assert console.shell_line(["mnist-eval", word]) == f"mnist-eval {quoted}"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX quoting")
@given(st.lists(st.text()))
def test_a_line_for_a_posix_shell(words):
    assert shlex.split(console.shell_line(words)) == words
