import errno
import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx.utils
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mnist_net
from mnist_net.model import ACTIVATIONS
from mnist_net.outputs.export.quantize import INT32_MAX, quantize
from support import QUICK, run, run_json, write
from support.drawings import drawing, saved
from support.exports import cc, needs, needs_cc, random_model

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
        const model_value doubt = model_not_a_digit(logits);
        fwrite(&doubt, sizeof doubt, 1, stdout);
    }
    return 0;
}
"""


@pytest.fixture(params=["model", "relu_model"])
def exported(request):
    model = request.getfixturevalue(request.param)
    mnist_net.save(model)
    return model


def build():
    write("c/driver.c", DRIVER)
    cc("-c", "model.c")
    for program in ("selftest", "driver"):
        cc("model.o", f"{program}.c", "-lm", "-o", program)
    assert subprocess.check_output("c/selftest").startswith(b"PASS")


def drive(images, dtype):
    output = subprocess.check_output("c/driver", input=images.tobytes())
    rows = np.frombuffer(output, dtype).reshape(len(images), -1)
    return rows[:, :-1], rows[:, -1]


@pytest.fixture(scope="module")
def mixed(mnist):
    """Digits, and pairs of them overlaid."""
    digits = mnist.test.images[:600]
    return np.concatenate([digits, np.maximum(digits[:300], digits[300:])])


def not_a_digit(model, images):
    expected = 1 - model.confidences(images).sum(axis=1)
    assert (expected > 0.5).any() == model.rejects
    return expected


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


def test_onnx_gives_not_a_digit_to_those_who_ask(model, mixed):
    run("export", mnist_net.save(model), "--format", "onnx", "--out", "model.onnx")
    graph = onnx.load("model.onnx").graph
    assert [each.name for each in [*graph.input, *graph.output]] == ["pixels", "probabilities"]
    described = onnxruntime.InferenceSession("model.onnx").get_modelmeta().custom_metadata_map
    assert [json.loads(described[key]) for key in ("background", "rejects")] == ["dark", True]

    onnx.utils.extract_model("model.onnx", "doubt.onnx", ["pixels"], ["not_a_digit"])
    x = (mixed.reshape(-1, 784) / 255).astype(np.float32)
    (doubt,) = onnxruntime.InferenceSession("doubt.onnx").run(None, {"pixels": x})
    assert np.abs(doubt[:, 0] - not_a_digit(model, mixed)).max() < 1e-4


@needs_cc
def test_float_c(exported, mnist, mixed):
    run("export", "--format", "c", "--out", "c")
    build()
    assert np.abs(drive(mixed, np.float32)[1] - not_a_digit(exported, mixed)).max() < 1e-4
    y, _ = drive(mnist.test.images, np.float32)
    assert np.abs(y - exported.predict_proba(mnist.test.images)).max() < 1e-4


@needs_cc
def test_int8_c(exported, mnist, mixed):
    result = run_json("export", "--format", "c-int8", "--out", "c")
    assert "float" not in Path("c/model.c").read_text()
    build()
    net = quantize(exported.net)
    worst_cases = (np.concatenate([net.W1.T > 0, net.W1.T < 0]) * 255).astype(np.uint8)
    images = np.concatenate([mnist.test.images.reshape(-1, 784), worst_cases])
    layers, _ = drive(images, np.int32)
    assert np.array_equal(layers, np.hstack(net.layers(images)))
    assert result["accuracy"] == np.mean(layers[:10_000, -10:].argmax(axis=1) == mnist.test.labels)
    assert result["accuracy"] >= result["model_accuracy"] - 0.001
    off = np.abs(drive(mixed, np.int32)[1] / 10_000 - not_a_digit(exported, mixed))
    assert off.mean() < 0.003
    assert off.max() < 0.04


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

    write("c/model.c", Path("c/model.c").read_text().replace("b2[k]", "b2[0]"))
    cc("model.c", "selftest.c", "-o", "selftest")
    failed = subprocess.run("c/selftest", capture_output=True, text=True)
    assert failed.returncode == 1
    assert "logits[1]" in failed.stdout


@needs("c++")
@pytest.mark.parametrize("compiler", ["cc", "c++"])
def test_two_models_share_a_program(compiler):
    for name, kind, model in [
        ("model", "c", random_model((9, 8), handwriting=False, background="light")),
        ("expected", "c-int8", random_model()),
    ]:
        run("export", mnist_net.save(model), "--format", kind, "--out", "c", "--name", name)
    main = """
        #include "model.h"
        #include "expected.h"
        #if MODEL_BACKGROUND != MODEL_LIGHT || EXPECTED_BACKGROUND != EXPECTED_DARK
        #error
        #endif
        static uint8_t small[MODEL_PIXELS], large[EXPECTED_PIXELS];
        int main(void) { return 1 + model_predict(small) + 10 * expected_predict(large); }
    """
    write("c/main.c", main)
    cc("model.c", "expected.c", "main.c", "-lm", "-o", "both", compiler=compiler)
    blanks = [
        (random_model(shape), np.zeros((1, *shape), np.uint8)) for shape in [(9, 8), (28, 28)]
    ]
    first, second = (model.outputs(blank).argmax() for model, blank in blanks)
    assert subprocess.run("c/both").returncode == 1 + first + 10 * second
    for sources in (["model.c", "selftest.c"], ["expected.c", "expected_selftest.c"]):
        cc(*sources, "-lm", "-o", "selftest", compiler=compiler)
        assert subprocess.check_output("c/selftest").startswith(b"PASS")


@pytest.mark.parametrize("name", ["", "2nd", "a b", "../a", "é", "_a", "a\n", "selftest", "int8"])
def test_a_name_that_c_cannot_use(name):
    path = mnist_net.save(random_model())
    done = run("export", path, "--format", "c", "--out", "c", "--name", name, status=2)
    assert "--name" in done.stderr
    assert not Path("c").exists()


@pytest.mark.parametrize("kind", ["c", "c-int8", "onnx"])
@pytest.mark.parametrize("name", ["leaky", "relu"])
def test_an_activation_that_an_export_lacks_is_refused(monkeypatch, kind, name):
    monkeypatch.setitem(ACTIVATIONS, name, (lambda a: np.maximum(a, a / 100), np.sign))
    path = mnist_net.save(random_model(activation=name))
    assert repr(name) in run("export", path, "--format", kind, "--out", "out", status=1).stderr
    assert not Path("out").exists()


def test_onnx_has_tanh_and_c_does_not(monkeypatch, mixed):
    monkeypatch.setitem(ACTIVATIONS, "tanh", (np.tanh, lambda z: 1 - z**2))
    model = random_model(activation="tanh")
    mnist_net.save(model)
    assert "sigmoid or relu" in run("export", "--format", "c", "--out", "c", status=1).stderr
    run("export", "--format", "onnx", "--out", "model.onnx")
    x = (mixed.reshape(-1, 784) / 255).astype(np.float32)
    (y,) = onnxruntime.InferenceSession("model.onnx").run(None, {"pixels": x})
    assert np.abs(y - model.outputs(mixed)).max() < 1e-4


@pytest.mark.parametrize("kind", ["c-int8", "onnx"])
def test_accuracy_on_pictures_says_who_prepared_them(kind, digits_npz):
    for digit in "2457":
        saved(drawing(digit), f"drawn/{digit}/a.png")
    words = ["export", mnist_net.save(random_model()), "--format", kind, "--out", "out", "--data"]
    done = run(*words, "drawn")
    assert "as mnist-net prepares them" in done.stdout
    assert "a device may score lower" in done.stderr
    assert run_json(*words, "drawn")["prepared_in_python"] is True
    assert run_json(*words, digits_npz)["prepared_in_python"] is False


def test_sums_too_large_for_float32_stay_exact():
    net = quantize(random_model((64, 64), positive=True).net)
    images = np.random.default_rng(0).integers(200, 256, (5, 64 * 64), np.uint8)
    a1 = net.b1 + images.astype(np.int64) @ net.W1
    assert a1.min() > 2**24
    hidden, _ = replace(net, multiplier=net.b1 * 0 + 2**30, offset=0, top=2**31, table=None).layers(
        images
    )
    assert np.array_equal(hidden, a1)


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
