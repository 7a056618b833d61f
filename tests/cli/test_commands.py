import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mnist_net
from support import QUICK, ROOT, csv_rows, csv_text, python, run, run_json, spawn, write


def test_train_then_eval_give_the_same_figures():
    trained = run_json("train", "--preset", "fast")
    assert (trained["train_size"], trained["test_size"]) == (60_000, 10_000)
    assert trained["history"][0].keys() == {
        "epoch", "train_loss", "train_accuracy", "held_out_loss", "held_out_accuracy", "seconds"
    }  # fmt: skip
    scored = run_json("eval")
    assert scored["model"] == trained["model"] == str(Path("models/model-001.npz"))
    assert (scored["accuracy"], scored["loss"]) == (trained["test_accuracy"], trained["test_loss"])
    assert np.trace(scored["confusion"]) == round(scored["accuracy"] * scored["count"])
    assert scored["accuracy_interval"][0] < scored["accuracy"] < scored["accuracy_interval"][1]
    assert f"{scored['accuracy']:.2%}" in run("eval").stdout
    assert os.listdir() == ["models"]


def test_train_says_what_it_did(digits_npz):
    text = run("train", "--data", digits_npz, *QUICK, "--validation", 100).stdout
    for part in [
        "500 training",
        "784-32-10",
        "handwriting (inferred",
        "validation loss",
        "Next: mnist-eval",
    ]:
        assert part in text
    assert len(run("train", "--data", digits_npz, *QUICK, "--quiet").output.splitlines()) == 2
    assert "--data" in run("eval", status=2).stderr
    assert "model-002.npz" in run("eval", "--data", digits_npz).stderr


@pytest.mark.parametrize(
    ("flag", "setting", "value"),
    [
        ("--no-basis", "basis", 0),
        ("--no-distort", "distortion", 0),
        ("--no-handwriting", "distortion", 0),
    ],
)
def test_switches(digits_npz, flag, setting, value):
    result = run_json("train", "--data", digits_npz, "--hidden", 32, "--epochs", 8, flag)
    assert result["settings"][setting] == value
    assert result["test_accuracy"] > 0.6


@pytest.mark.parametrize(
    "flags",
    [
        "--lr nan", "--lr inf", "--lr 0", "--epochs 0", "--hidden 0", "--hidden 1000000000",
        "--batch-size -1", "--momentum 1", "--weight-decay nan", "--seed -1", "--validation 600",
        "--dataset mnist",
    ],
)  # fmt: skip
def test_bad_settings_are_refused_before_training(digits_npz, flags):
    result = run("train", "--data", digits_npz, *flags.split(), status=2)
    assert result.stdout == ""
    assert not Path("models").exists()


@pytest.mark.parametrize(
    "flags", ["--lr 1e30 --activation relu", "--lr 1e300", "--lr 1e-12 --preset book"]
)
def test_a_failed_run_gives_advice_and_no_model(digits_npz, flags):
    result = run("train", "--data", digits_npz, *QUICK, *flags.split(), status=1)
    assert "--lr" in result.stderr
    assert not Path("models").exists()


def test_out_replaces_only_a_model(digits_npz):
    notes, before = write("notes.txt", "mine"), digits_npz.read_bytes()
    other = write("other.npz", before)
    cases = {notes: "not an earlier model", other: "not an earlier model", digits_npz: "inputs"}
    cases |= {"notes.txt/model.npz": "Cannot write", ".": "folder"}
    for out, cause in cases.items():
        result = run("train", "--data", digits_npz, *QUICK, "--out", out, status=1)
        assert cause in result.stderr
        assert result.stdout == ""
    assert (notes.read_text(), digits_npz.read_bytes(), other.read_bytes()) == (
        "mine",
        before,
        before,
    )
    for seed in (1, 2):
        run("train", "--data", digits_npz, *QUICK, "--seed", seed, "--out", "new/plain-name")
        assert mnist_net.load("new/plain-name").settings["seed"] == seed


def test_runs_that_start_together_keep_their_own_models(digits_npz):
    runs = [spawn("train", "--data", digits_npz, *QUICK, "--seed", s, "--json") for s in range(4)]
    paths = [json.loads(each.communicate()[0])["model"] for each in runs]
    assert [mnist_net.load(path).settings["seed"] for path in paths] == [0, 1, 2, 3]
    assert len(os.listdir("models")) == 4


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_japanese_on_a_console_that_cannot_show_it(few, encoding):
    labels = np.where(few.train.labels[:200] < 5, "小", "大")
    data = write("手書き の/データ.csv", csv_text(csv_rows(few.train.images[:200], labels)))
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    for command in (["train", *QUICK, "--out", "模型 1.npz"], ["eval", "模型 1.npz"]):
        process = spawn(*command, "--data", data, env=environment)
        output, errors = process.communicate()
        assert process.returncode == 0, errors
    assert "\\u5927" in output


def test_a_closed_pipe_does_not_lose_the_model(digits_npz):
    with spawn("train", "--data", digits_npz, *QUICK) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)
    assert mnist_net.load().settings["hidden"] == 32


def test_a_run_at_chance_prints_its_history_and_can_be_kept(digits_npz):
    args = "train", "--data", digits_npz, "--preset", "book", "--lr", 1e-9, "--epochs", 3
    failed = run_json(*args, status=1)
    assert (failed["model"], len(failed["history"])) == (None, 3)
    assert not Path("models").exists()
    assert "chance" in run(*args, "--keep").stderr
    assert len(mnist_net.load().history) == 3


def test_train_size_and_init_std_provoke_overfitting_and_saturation():
    args = "train", "--preset", "book", "--train-size", 200, "--lr", 1, "--epochs", 60
    usual, saturated = run_json(*args), run_json(*args, "--init-std", 20, "--keep")
    assert usual["train_size"] == 200
    assert usual["history"][-1]["train_accuracy"] > usual["test_accuracy"] + 0.15
    assert saturated["test_accuracy"] < usual["test_accuracy"] - 0.2


def test_generated_images_are_announced_and_no_distort_turns_them_off():
    args = "train", "--train-size", 2000, "--epochs", 2
    assert "non-digits" in run(*args).stdout
    assert mnist_net.load().rejects
    assert "Generated" not in run(*args, "--no-distort").stdout
    assert not mnist_net.load().rejects


def test_make_names_the_python_that_it_needs_and_leaves_no_broken_environment():
    if not shutil.which("make"):
        pytest.skip("no make on PATH")
    pretend = "import sys; sys.version_info = (3, 9, 6); exec(sys.argv[2])"
    old = write("old-python", f'#!/bin/sh\nexec "{sys.executable}" -c "{pretend}" "$@"\n')
    old.chmod(0o755)
    command = ["make", "-f", ROOT / "Makefile", ".venv/ready", "PYTHON=./old-python"]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode != 0
    assert "Python 3.10 or later, and ./old-python is 3.9" in refused.stderr
    assert not Path(".venv").exists()


def test_help_needs_no_heavy_import():
    result = python(
        "import sys, mnist_net.cli.commands; print({'numpy', 'requests', 'tqdm'} & {*sys.modules})"
    )
    assert result.stdout == "set()\n"


def test_requests_is_imported_only_to_download():
    result = python(
        "import sys, mnist_net; mnist_net.load_dataset(); print('requests' in sys.modules)"
    )
    assert result.stdout == "False\n"


@pytest.mark.parametrize(
    ("absent", "command", "extra"),
    [
        ("PIL", ["predict", "digit.png", "--model"], "pictures"),
        ("matplotlib", ["evaluate", "--report", "r.html"], "report"),
        ("onnx", ["export", "--format", "onnx", "--out", "m.onnx"], "onnx"),
    ],
)
def test_a_missing_extra_gives_its_install_command(model_path, absent, command, extra):
    write("digit.png", b"")
    result = python(
        f"import sys; sys.modules[{absent!r}] = None\n"
        f"from mnist_net.cli.commands import {command[0]} as main\n"
        f"main({[*command[1:], str(model_path)]})"
    )
    assert result.returncode == 1
    assert f'pip install ".[{extra}]"' in result.stderr
    assert "Traceback" not in result.stderr


def test_submodules_are_attributes_of_the_package():
    code = (
        "import mnist_net as m; print(m.functions.sigmoid(0), m.model.TwoLayerNet is m.TwoLayerNet)"
    )
    assert python(code).stdout == "0.5 True\n"
    assert "train" in dir(mnist_net)
    assert not hasattr(mnist_net, "absent")


def test_false_alarms_in_matrix_products_are_not_shown():
    result = python(
        "import warnings, mnist_net\n"
        "for operation in ('matmul', 'divide'):\n"
        "    text = f'overflow encountered in {operation}'\n"
        "    warnings.warn_explicit(text, RuntimeWarning, 'model.py', 1, 'mnist_net.model')"
    )
    assert ("matmul" in result.stderr, "divide" in result.stderr) == (False, True)
