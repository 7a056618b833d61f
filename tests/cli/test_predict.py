import csv
import signal
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mnist_net.outputs.answers import read
from support import csv_text, python, run, run_json, write
from support.drawings import blank, drawing, saved, written
from support.models import FORMAT_1


def test_a_number_and_a_page(model_path):
    paths = saved(written("27 45"), "number.png"), saved(written("27\n54"), "page.png")
    number, page = run_json("predict", "--model", model_path, *paths)
    assert (number["label"], page["label"]) == ("27 45", "27\n54")
    assert [digit["label"] for digit in page["digits"]] == list("2754")
    assert page["digits"][0].keys() == {"label", "confidence", "sure", "box"}
    assert page["confidence"] <= min(digit["confidence"] for digit in page["digits"])
    assert sum(a != b for a, b in zip(page["label"], page["runner_up"], strict=True)) == 1
    lines = run("predict", "--model", model_path, *paths).stdout.splitlines()
    assert lines[0].startswith("number.png  27 45  ")
    assert lines[1].startswith("page.png  2 lines  ")
    assert lines[2:] == ["    27", "    54"]
    [one] = run_json("predict", "--model", model_path, paths[0], "--one")
    assert len(one["label"]) == len(one["digits"]) == 1


@pytest.mark.parametrize(("threshold", "sure"), [(0, True), (1, False)])
def test_the_threshold_moves_the_line(model_path, few, threshold, sure):
    np.save("rows.npy", few.test.images[:2])
    args = (
        "--model",
        model_path,
        saved(drawing("7"), "7.png"),
        "rows.npy",
        "--min-confidence",
        threshold,
    )
    assert [answer["sure"] for answer in run_json("predict", *args)] == [sure] * 3
    assert run("predict", *args).stdout.count("unsure") == (0 if sure else 3)


def test_a_row_always_gets_a_label(model_path, few):
    np.save("rows.npy", np.stack([few.test.images[0], np.zeros((28, 28), np.uint8)]))
    seven, empty = run_json("predict", "--model", model_path, "rows.npy")
    assert (seven["label"], seven["sure"], empty["sure"]) == ("7", True, False)
    assert empty["label"].isdecimal()
    assert "digits" not in seven


def test_a_format_1_model_reads_numbers():
    [answer] = run_json("predict", "--model", FORMAT_1, saved(written("2\n27 2"), "page.png"))
    assert "".join("d" if sign.isdecimal() else sign for sign in answer["label"]) == "d\ndd d"


def test_one_bad_picture_does_not_stop_the_rest(model_path):
    saved(drawing("7"), "in/10.JPG")
    good = saved(drawing("4"), "in/9.png").read_bytes()
    saved(blank(), "in/blank.png")
    write("in/cut.png", good[:200])
    header = b"IHDR" + struct.pack(">II", 50_000, 50_000) + good[24:29]
    write("in/huge.png", good[:12] + header + struct.pack(">I", zlib.crc32(header)) + good[33:])
    write("in/script.png", "%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n")
    for junk in (".DS_Store", "Thumbs.db", "._9.png"):
        write(f"in/{junk}", "junk")
    answers = run_json("predict", "--model", model_path, "in", "absent.png", status=1)
    assert [answer["label"] for answer in answers] == ["4", "7", *[None] * 5]
    assert not any(answer["sure"] for answer in answers[2:])
    causes = ["No digit found", "damaged", "megapixels", "not a picture", "does not exist"]
    assert all(cause in answer["error"] for cause, answer in zip(causes, answers[2:], strict=True))
    assert run("predict", "--model", model_path, "in", status=1).stdout.count("(then ") == 2


def test_previews_show_what_the_network_saw_and_where(model, model_path):
    paths = saved(drawing("2"), "a/digit.png"), saved(written("75"), "b/digit.png")
    for _ in range(2):
        run("predict", "--model", model_path, *paths, "--preview", "seen")
    for path, number in zip(paths, ("", "2"), strict=True):
        digits = read(model, path).digits
        seen, page = (Image.open(f"seen/digit{kind}.seen{number}.png") for kind in ("", ".page"))
        assert np.array_equal(seen, np.hstack([digit.image for digit in digits]))
        coloured = np.ptp(np.asarray(page), axis=2) > 100
        assert all(
            coloured[bottom + 1, left:right].all()
            for left, _, right, bottom in (d.box for d in digits)
        )
    mine = saved(blank(), "seen/digit.seen.png").read_bytes()
    run("predict", "--model", model_path, paths[0], "--preview", "seen", status=1)
    assert Path("seen/digit.seen.png").read_bytes() == mine


def test_a_submission_keeps_the_files_ids_as_text(model_path, few):
    ids = ["007", "=1+1", "b12"]
    rows = [[name, *image.ravel()] for name, image in zip(ids, few.test.images, strict=False)]
    write("test.csv", csv_text([["id", *(f"pixel{i}" for i in range(784))], *rows]))
    run("predict", "--model", model_path, "test.csv", "--kaggle", "out.csv")
    rows = list(csv.reader(Path("out.csv").read_text().splitlines()))
    assert rows[1:] == [["007", "7"], ["'=1+1", "2"], ["b12", "1"]]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("number", "statuses"), [(signal.SIGINT, {130}), (signal.SIGTERM, {-15, 130, 143})]
)
def test_a_signal_ends_many_pictures(model_path, number, statuses):
    content = saved(written("2457\n7542").resize((1500, 1200)), "page.png").read_bytes()
    for index in range(300):
        write(f"in/{index}.png", content)
    # The child signals itself from a worker thread, and counts the pictures that it begins.
    done = python(f"""
import os
from mnist_net.cli.commands import predict
from mnist_net.pictures import decode
open_grey, calls = decode.open_grey, iter(range(1000))
def counted(source):
    os.write(1, b".")
    if next(calls) == 3:
        os.kill(os.getpid(), {int(number)})
    return open_grey(source)
decode.open_grey = counted
predict(["--model", {str(model_path)!r}, "in"])
""")
    assert done.returncode in statuses
    assert "Traceback" not in done.stderr
    assert len(done.stdout) < 100


@pytest.mark.parametrize("library", ["cv2", "PIL"])
def test_a_missing_extra_gives_its_install_command(model_path, few, library):
    np.save("rows.npy", few.test.images[:1])
    start = (
        f"import sys; sys.modules[{library!r}] = None; from mnist_net.cli.commands import predict"
    )
    rows, picture = (
        python(f"{start}; predict(['--model', {str(model_path)!r}, {str(path)!r}])")
        for path in ("rows.npy", saved(drawing("7"), "7.png"))
    )
    assert rows.stdout.startswith("rows.npy:1  7")
    assert 'pip install ".[pictures]"' in picture.stderr
    assert "Traceback" not in picture.stderr
