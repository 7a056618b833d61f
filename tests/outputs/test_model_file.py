import errno
import hashlib
import io
import json
import os
import pickle
import signal
import struct
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mnist_net
from mnist_net.errors import DataError, MnistNetError
from mnist_net.outputs.model_file import newest_model, save_aside
from support import run, run_json, same_weights, write
from support.models import FIXTURES, FORMAT_1, FORMAT_2, altered


def test_format_1_opens_whole(mnist):
    model = mnist_net.load(FORMAT_1)
    assert mnist_net.evaluate(model, mnist).accuracy == pytest.approx(0.8532, abs=2e-4)
    with np.load(FORMAT_1) as old, np.load(mnist_net.save(model, "again.npz")) as new:
        assert all(np.array_equal(old[name], new[name]) for name in model.net.params)
        before, after = (json.loads(str(file["meta"])) for file in (old, new))
    assert (before.pop("format_version"), after["format_version"]) == (1, 2)
    for key, value in before.items():
        kept = {name: after[key][name] for name in value} if isinstance(value, dict) else after[key]
        assert kept == value


ANSWERS = json.loads((FIXTURES / "format-1-answers.json").read_text())
SHADES = {
    "format-1-held-out.npz": lambda images: images,
    "format-1-pixels-0-16.npz": lambda images: np.rint(images / 255 * 16).astype(np.uint8),
    "format-1-light.npz": lambda images: 255 - images,
}


@pytest.mark.parametrize("name", ANSWERS)
@pytest.mark.parametrize("saved_again", [False, True])
def test_format_1_gives_the_answers_it_gave(mnist, name, saved_again):
    path, before = FIXTURES / name, ANSWERS[name]
    path = mnist_net.save(mnist_net.load(path)) if saved_again else path
    np.savez("train.npz", x=SHADES[name](mnist.train.images[:1500]), y=mnist.train.labels[:1500])
    now = run_json("eval", path, "--data", "train.npz")
    for key in ("scored", "count", "accuracy", "loss"):
        assert now[key] == pytest.approx(before[key], abs=1e-5)
    model, images = mnist_net.load(path), SHADES[name](mnist.test.images[:200])
    np.save("test.npy", images)
    answers = run_json("predict", "--model", path, "test.npy")
    assert "".join(answer["label"] for answer in answers) == before["labels"]
    assert "".join(model.predict(images)) == before["labels"]
    assert "".join(model.predict(image)[0] for image in images) == before["labels"]
    assert mnist_net.evaluate(model, mnist_net.load_data("train.npz")).accuracy > 0.75


def test_format_2_opens_whole(mnist):
    """The fixture was trained on MNIST's first 300 images, with pixels from 0 to 16."""
    model = mnist_net.load(mnist_net.save(mnist_net.load(FORMAT_2)))
    small = SHADES["format-1-pixels-0-16.npz"](mnist.train.images[:400])
    data = mnist_net.Dataset.from_arrays(small, mnist.train.labels[:400])
    assert model.unseen_part(data.take(slice(300))).description == "held-out images"
    assert model.unseen_part(data.take(slice(200, 400))).trained_on == 91
    assert mnist_net.evaluate(model, data).accuracy == pytest.approx(0.9)


def test_the_hashes_are_as_documented():
    image = bytes(range(100, 109))
    keys = struct.unpack("<3Q", hashlib.shake_128(b"mnist-net").digest(24))
    expected = sum(map(int.__mul__, struct.unpack("<2IB", image), keys)) % 2**64
    assert mnist_net.Dataset.from_arrays([list(image)]).hashes.tolist() == [expected]


def test_a_network_trained_by_hand_is_saved(relu_model, few):
    path = mnist_net.save(relu_model.net, "bare.npz")
    expected = mnist_net.evaluate(relu_model, few).accuracy
    assert mnist_net.evaluate(mnist_net.load(path), few).accuracy == expected
    known = mnist_net.load(mnist_net.save(relu_model.net, "known.npz", few))
    assert known.unseen_part(few.train).trained_on == 2000


def test_the_newest_model_has_any_name_and_is_a_finished_model():
    model = mnist_net.load(FORMAT_1)
    stopped = replace(model, settings={"interrupted": True})
    paths = [mnist_net.save(model), mnist_net.save(model, "models/best"), save_aside(stopped, None)]
    np.savez("models/data.npz", x=np.ones((2, 4)))
    paths += [Path("models/data.npz"), write("models/notes.txt", "PK"), write("models/empty", "")]
    for age, path in enumerate(paths):
        os.utime(path, (age, age))
    assert newest_model() == Path("models/best")
    write("models/cut.npz", FORMAT_1.read_bytes()[:-200])
    assert "cut.npz" in run("eval", status=1).stderr


def test_saving_aside_replaces_nothing():
    model, wanted = mnist_net.load(FORMAT_1), Path("out/a[1].npz")
    names = [save_aside(model, wanted).name for _ in range(3)]
    assert names == ["a[1].npz", "a[1]-interrupted-001.npz", "a[1]-interrupted-002.npz"]


def test_the_file_is_a_plain_network(model, model_path, mnist):
    with np.load(model_path, allow_pickle=False) as file:
        W1, b1, W2, b2 = (file[name] for name in ("W1", "b1", "W2", "b2"))
    assert W1.dtype == np.float32
    x = mnist.test.images.reshape(-1, 784) / 255
    by_hand = np.argmax(1 / (1 + np.exp(-(x @ W1 + b1))) @ W2 + b2, axis=1)
    assert model.predict(mnist.test.images).tolist() == by_hand.astype(str).tolist()
    assert model.predict(x[0]).tolist() == model.predict(mnist.test.images[0]).tolist() == ["7"]
    assert same_weights(model, mnist_net.load(model_path))


def declaring(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": shape}
    )
    buffer = io.BytesIO(altered(W1=None))
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("W1.npy", header.getvalue())
    return buffer.getvalue()


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


DAMAGE = {
    "cut short": lambda: FORMAT_1.read_bytes()[:-200],
    "not an .npz": lambda: b"",
    "W2 is missing": lambda: altered(W2=None),
    "shapes do not fit": lambda: altered(b1=np.zeros(3, np.float32)),
    "not finite": lambda: altered(b2=np.full(10, np.nan, np.float32)),
    "not float32": lambda: altered(b2=np.zeros(10, int)),
    "Upgrade": lambda: altered({"format_version": 99}, W1=None),
    "image shape": lambda: altered({"image_shape": [3, 3]}),
    "9 classes": lambda: altered({"classes": list("012345678")}),
    "activation": lambda: altered({"activation": "tanh"}),
    "history": lambda: altered({"history": 3}),
    "seen is missing": lambda: altered(start=FORMAT_2, seen=None),
    "seen is out of range": lambda: altered(start=FORMAT_2, seen=np.zeros(3)),
    "levels is out of range": lambda: altered({"levels": {"white": 0}}, FORMAT_2),
    "rejects holds": lambda: altered({"rejects": "no"}, FORMAT_2),
    "a pickle": lambda: pickle.dumps(Trap()),
    "pickled objects": lambda: altered(W1=np.array([Trap()])),
    "past the limit": lambda: declaring((10**6, 10**6)),
    "does not match its data": lambda: declaring((784, 8)),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_model_names_the_cause(cause):
    message = run("eval", write("bad.npz", DAMAGE[cause]()), status=1).stderr
    assert cause in message
    assert "bad.npz" in message
    assert not Path("unpickled").exists()


def test_no_model_yet():
    with pytest.raises(DataError, match="Run mnist-train"):
        mnist_net.load()


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
def test_a_failed_save_leaves_the_earlier_file(model, monkeypatch, failure):
    def fail(_):
        raise failure

    path = write("model.npz", FORMAT_1.read_bytes())
    monkeypatch.setattr(os, "fsync", fail)
    for target in (path, None):
        with pytest.raises((KeyboardInterrupt, MnistNetError)):
            mnist_net.save(model, target)
    assert path.read_bytes() == FORMAT_1.read_bytes()
    assert [p for p in Path().rglob("*") if p.is_file()] == [path]


def test_a_kill_while_saving_leaves_the_earlier_file(model_path):
    path = write("models/model-001.npz", FORMAT_1.read_bytes())
    code = (
        "import os, sys, mnist_net; os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
        "mnist_net.save(mnist_net.load(sys.argv[1]), *sys.argv[2:])"
    )
    for target in ([path], []):
        killed = subprocess.run([sys.executable, "-c", code, model_path, *target])
        assert killed.returncode == -signal.SIGKILL
    assert same_weights(mnist_net.load(), mnist_net.load(FORMAT_1))
    assert mnist_net.load(mnist_net.save(mnist_net.load())).classes[0] == "0"
