import errno
import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mnist_net
from mnist_net.outputs.export.quantize import INT32_MAX, quantize
from support import QUICK, run, run_json, write

STRICT = "-std=c99 -Wall -Wextra -Werror -pedantic -O1 -fsanitize=undefined -fno-sanitize-recover"
DRIVER = """
#include <stdio.h>
#include "model.h"
int main(int count, char **words) {
    uint8_t pixels[MODEL_PIXELS];
    model_value hidden[MODEL_HIDDEN], logits[MODEL_CLASSES];
    (void)words;
    for (int k = 0; count > 1 && k < MODEL_CLASSES; k++) printf("%s%c", model_labels[k], 0);
    while (fread(pixels, sizeof pixels, 1, stdin)) {
        model_hidden(pixels, hidden);
        model_logits(hidden, logits);
#if MODEL_INTEGER
        fwrite(hidden, sizeof hidden, 1, stdout);
        fwrite(logits, sizeof logits, 1, stdout);
#else
        float probabilities[MODEL_CLASSES];
        model_softmax(logits, probabilities);
        fwrite(probabilities, sizeof probabilities, 1, stdout);
#endif
    }
    return 0;
}
"""
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler on PATH")


@pytest.fixture(params=["model", "relu_model"])
def exported(request):
    model = request.getfixturevalue(request.param)
    mnist_net.save(model)
    return model


def cc(*args):
    subprocess.run(["cc", *STRICT.split(), *args], cwd="c", check=True)


def build():
    write("c/driver.c", DRIVER)
    cc("-c", "model.c")
    for program in ("selftest", "driver"):
        cc("model.o", f"{program}.c", "-lm", "-o", program)
    assert subprocess.check_output("c/selftest").startswith(b"PASS")


def drive(images, dtype):
    output = subprocess.check_output("c/driver", input=images.tobytes())
    return np.frombuffer(output, dtype).reshape(len(images), -1)


def test_onnx(exported, mnist):
    result = run_json("export", "--format", "onnx", "--out", "model.onnx")
    session = onnxruntime.InferenceSession("model.onnx")
    x = (mnist.test.images.reshape(-1, 784) / 255).astype(np.float32)
    (y,) = session.run(None, {"pixels": x})
    assert np.abs(y - exported.predict_proba(mnist.test.images)).max() < 1e-4
    assert result["accuracy"] == pytest.approx(
        np.mean(y.argmax(axis=1) == mnist.test.labels), abs=2e-4
    )
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == list("0123456789")


@needs_cc
def test_float_c(exported, mnist):
    run("export", "--format", "c", "--out", "c")
    build()
    y = drive(mnist.test.images, np.float32)
    assert np.abs(y - exported.predict_proba(mnist.test.images)).max() < 1e-4


@needs_cc
def test_int8_c(exported, mnist):
    result = run_json("export", "--format", "c-int8", "--out", "c")
    assert "float" not in Path("c/model.c").read_text()
    build()
    net = quantize(exported.net)
    worst_cases = (np.concatenate([net.W1.T > 0, net.W1.T < 0]) * 255).astype(np.uint8)
    images = np.concatenate([mnist.test.images.reshape(-1, 784), worst_cases])
    layers = drive(images, np.int32)
    assert np.array_equal(layers, np.hstack(net.layers(images)))
    assert result["accuracy"] == np.mean(layers[:10_000, -10:].argmax(axis=1) == mnist.test.labels)
    assert result["accuracy"] >= result["model_accuracy"] - 0.001


def test_the_documented_small_model_fits_64_kb():
    run("train", "--hidden", 64)
    result = run_json("export", "--format", "c-int8", "--out", "c")
    assert result["flash_bytes"] < 60_000
    assert result["accuracy"] >= 0.975


@given(
    activation=st.sampled_from(["sigmoid", "relu"]),
    hidden=st.sampled_from([1, 7, 3000]),
    powers=st.lists(st.integers(-30, 12), min_size=4, max_size=4),
)
def test_no_weights_can_overflow(activation, hidden, powers):
    rng = np.random.default_rng(0)
    shapes = {"W1": (30, hidden), "b1": hidden, "W2": (hidden, 3), "b2": 3}
    params = {
        k: rng.normal(1, 1, shape) * 10.0**p
        for (k, shape), p in zip(shapes.items(), powers, strict=True)
    }
    net = quantize(mnist_net.TwoLayerNet.from_params(params, activation))
    top = net.top if net.table is None else net.table.max()
    assert max(np.abs(net.W1).max(), np.abs(net.W2).max()) <= 127
    assert 0 <= net.multiplier.min() <= net.multiplier.max() <= INT32_MAX
    assert (255 * np.abs(net.W1).sum(axis=0) + np.abs(net.b1)).max() <= INT32_MAX
    assert (top * np.abs(net.W2).sum(axis=0) + np.abs(net.b2)).max() <= INT32_MAX


@needs_cc
def test_labels_stay_text_and_the_selftest_finds_a_bad_port(digits_npz):
    run("train", "--data", digits_npz, *QUICK)
    classes = ('"};*/', "a\\", "??/", "two\nlines", "犬1", "$layers", "%s", "7", "8", "9")
    mnist_net.save(replace(mnist_net.load(), classes=classes))
    assert "not measured" in run("export", "--format", "c-int8", "--out", "c").stderr
    build()
    printed = subprocess.check_output(["c/driver", "labels"], input=b"")
    assert tuple(printed.decode().split("\0")[:-1]) == classes

    write("c/model.c", Path("c/model.c").read_text().replace("sum[k] = b2[k]", "sum[k] = b2[0]"))
    cc("model.c", "selftest.c", "-o", "selftest")
    failed = subprocess.run("c/selftest", capture_output=True, text=True)
    assert failed.returncode == 1
    assert "logits[1]" in failed.stdout


def test_a_failed_export_leaves_earlier_files_whole(digits_npz, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in Path("c").iterdir()}

    run("train", "--data", digits_npz, *QUICK)
    for kind, out in [("c", "c"), ("onnx", "c/model.onnx")] * 2:
        run("export", "--format", kind, "--out", out)
    write("mine/model.c", "int mine;")
    assert "not an earlier" in run("export", "--format", "c", "--out", "mine", status=1).stderr
    run("export", "--format", "onnx", "--out", "mine/model.c", status=1)
    assert os.listdir("mine") == ["model.c"]

    before, calls = contents(), []

    def full_at_the_third_file(_):
        calls.append(1)
        if len(calls) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_at_the_third_file)
    assert "No space" in run("export", "--format", "c-int8", "--out", "c", status=1).stderr
    assert contents() == before
