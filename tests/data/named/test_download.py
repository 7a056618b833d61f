import gzip
import os
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from mnist_net.data.named import download
from mnist_net.data.named.archives import PACKAGED_MNIST
from support import run, run_json, spawn, write

ARCHIVES = {path.name: path.read_bytes() for path in PACKAGED_MNIST.glob("*.gz")}
FIRST = "train-images-idx3-ubyte.gz"
FOLDER = Path("data/mnist")
FAULTS = {
    "403": "HTTP 403", "404": "HTTP 404", "503": "HTTP 503", "page": "web page",
    "stall": "stalled", "drip": "stalled", "drip-headers": "stalled", "early": "stopped early",
    "endless": "more than", "altered": "checksum", "loop": "redirects",
}  # fmt: skip


class Mirror(BaseHTTPRequestHandler):
    """The first part of the path picks the mirror's behaviour."""

    def do_GET(self):
        _, mode, name = self.path.split("/")
        self.server.requests.append(mode)
        with suppress(OSError):
            self.answer(mode, ARCHIVES[name])

    def answer(self, mode, body):
        if mode.endswith("-once"):
            mode = mode.removesuffix("-once") if self.server.requests.count(mode) == 1 else "good"
        if mode == "late":
            time.sleep(1.4 * download.WAIT)
        if mode in ("stall", "drip", "drip-headers", "endless"):
            head = {"stall": b"", "drip-headers": b"HTTP/1.0 200 OK\r\nX: "}
            self.wfile.write(head.get(mode, b"HTTP/1.0 200 OK\r\n\r\n"))
            for _ in range(200):
                self.wfile.write({"stall": b"", "endless": bytes(1 << 20)}.get(mode, b"x"))
                time.sleep(0 if mode == "endless" else 0.02)
            return
        self.send_response(int(mode) if mode.isdecimal() else 302 if mode == "loop" else 200)
        self.send_header("Location", self.path)
        self.send_header("Retry-After", "86400")
        if mode in ("labelled", "recompressed"):
            self.send_header("Content-Encoding", "gzip")
        if mode == "recompressed":
            body = gzip.compress(body, 0)
        elif mode == "altered":
            body = body[:-1] + b"?"
        elif mode in ("page", "loop") or mode.isdecimal():
            body = b"<html>Sign in</html>"
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if mode == "slow":  # for several waits, at a few times the least pace
            for start in range(0, 12 * download.PIECE, download.PIECE):
                self.wfile.write(body[start : start + download.PIECE])
                time.sleep(download.WAIT / 4 * (len(body) > 5e6))
            self.wfile.write(body[12 * download.PIECE :])
        else:
            self.wfile.write(body[: len(body) // 2] if mode == "early" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    quick = {"WAIT": 0.5, "LAST_WAIT": 3, "SILENCE": 2}
    for name, value in (quick | {"RETRY": download.RETRY.new(backoff_factor=0)}).items():
        monkeypatch.setattr(download, name, value)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests = []
        base = f"http://127.0.0.1:{server.server_port}"
        server.mirrors = lambda *modes: [f"--mirror={base}/{mode}" for mode in modes]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def contents(folder=FOLDER):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_mirror_gives_way_to_the_next(server, fault):
    run("download", *server.mirrors(fault, "good"))
    assert contents() == ARCHIVES
    assert server.requests[-4:] == ["good"] * 4  # the bad one is not asked for each file


@pytest.mark.parametrize("mode", ["labelled", "recompressed"])
def test_content_encoding_gzip(server, mode):
    run("download", *server.mirrors(mode))
    assert contents() == ARCHIVES


def test_a_slow_line_is_enough(server):
    run("download", *server.mirrors("slow", "404"))
    assert server.requests == ["slow"] * 4
    assert contents() == ARCHIVES


@pytest.mark.parametrize("mode", ["429-once", "503-once", "stall-once"])
def test_the_only_mirror_is_asked_again(server, mode):
    run("download", *server.mirrors(mode))  # and its Retry-After, a day, is not waited for
    assert server.requests == [mode] * 5
    assert contents() == ARCHIVES


def test_the_last_mirror_left_may_be_slow_to_its_first_byte(server):
    run("download", *server.mirrors("404", "late"))
    assert server.requests == ["404"] + ["late"] * 4
    assert contents() == ARCHIVES


def test_a_dead_proxy_is_named(server, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "the proxy failed" in run("download", *server.mirrors("good"), status=1).stderr
    assert not server.requests


def test_every_mirror_fails(server):
    message = run("download", *server.mirrors(*FAULTS), "--mirror", "no-scheme", status=1).stderr
    for line, (mode, reason) in zip(message.splitlines()[1:], FAULTS.items(), strict=False):
        assert f"/{mode}: " in line
        assert reason in line
    assert all(part in message for part in [*ARCHIVES, str(FOLDER), "no-scheme"])
    assert not list(Path().rglob("*.*"))


@pytest.mark.parametrize(
    "damaged", [b"", ARCHIVES[FIRST][:999], ARCHIVES[FIRST][:-1] + b"?"], ids=len
)
def test_a_damaged_file_is_moved_aside_and_replaced(server, damaged):
    for name, content in (ARCHIVES | {FIRST: damaged}).items():
        write(FOLDER / name, content, packed=False)
    assert "moved aside" in run("download", *server.mirrors("good")).stderr
    found = contents()
    assert [found.pop(name) for name in found.keys() - ARCHIVES] == [damaged]
    assert found == ARCHIVES
    run("download", *server.mirrors("good"))
    assert server.requests == ["good"]  # the complete cache caused none


def test_four_runs_share_an_empty_cache(server):
    runs = [spawn("download", *server.mirrors("good")) for _ in range(4)]
    assert [(each.communicate()[1], each.returncode) for each in runs] == [("", 0)] * 4
    assert contents() == ARCHIVES


def test_training_downloads_into_the_data_dir(server):
    result = run_json("train", "--preset", "fast", "--data-dir", "my data", *server.mirrors("good"))
    assert result["test_accuracy"] > 0.97
    assert sorted(os.listdir("my data/mnist")) == sorted(ARCHIVES)
    assert len(server.requests) == 4
