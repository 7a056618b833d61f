"""Going on from a model."""

import shlex
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mnist_net
from mnist_net import Dataset, Splits, evaluate
from mnist_net.fitting import planning
from support import QUICK, run, run_json, same_weights, spawn, write
from support.models import FORMAT_1


def leaning(data):
    """A writer whose digits lean far to the left."""
    rows = [np.roll(data.images[:, row], round(0.6 * (row - 14)), axis=1) for row in range(28)]
    return Dataset.from_arrays(np.stack(rows, axis=1), data.labels)


def test_adapting_learns_the_writer_and_forgets_nothing(model, model_path, mnist):
    mine, unseen = leaning(mnist.test.take(slice(500))), leaning(mnist.test.take(slice(500, 2500)))
    np.savez("mine.npz", x=mine.images, y=mine.labels)
    before = model_path.read_bytes()
    result = run_json("train", "--from", model_path, "--data", "mine.npz")
    adapted = mnist_net.load()
    own, original = result["before_and_after"]
    assert (own["count"], original["count"]) == (result["test_size"], 10_000)
    assert original["before"] == evaluate(model, mnist).accuracy
    assert original["after"] == evaluate(adapted, mnist).accuracy > 0.989
    assert 1 - evaluate(adapted, unseen).accuracy < 0.5 * (1 - evaluate(model, unseen).accuracy)
    assert adapted.rejects
    assert adapted.confidences(np.zeros((1, 28, 28), np.uint8)).sum() < 0.5
    assert adapted.unseen_part(mnist.train.take(slice(50))).trained_on == 50
    assert adapted.settings["from"] == model_path.name
    assert model_path.read_bytes() == before


def test_five_images_of_each_digit_do_no_harm(model, mnist):
    rows = np.concatenate([np.flatnonzero(mnist.test.labels == d)[:5] for d in range(10)])
    mine = Dataset.from_arrays(mnist.test.images[rows], mnist.test.labels[rows])
    adapted = mnist_net.adapt(model, Splits.of(mine))
    assert evaluate(adapted, mnist).accuracy > evaluate(model, mnist).accuracy - 0.0015


@pytest.mark.parametrize("which", ["model", "relu_model", "format 1"])
def test_a_run_starts_exactly_where_the_model_stood(request, few, which):
    model = mnist_net.load(FORMAT_1) if which == "format 1" else request.getfixturevalue(which)
    still = mnist_net.adapt(model, few, epochs=1, lr=1e-12, weight_decay=0)
    assert_allclose(
        still.confidences(few.test.images), model.confidences(few.test.images), atol=2e-3
    )


def test_without_data_it_trains_further_on_the_same_set():
    first = run_json("train", "--preset", "book", "--epochs", 1, "--out", "a.npz")
    second = run_json("train", "--from", "a.npz")
    assert second["before_and_after"][0]["before"] == first["test_accuracy"]
    assert second["test_accuracy"] > first["test_accuracy"] + 0.03


def test_it_says_when_nothing_can_be_replayed(digits_npz, few, monkeypatch, caplog):
    run("train", "--data", digits_npz, *QUICK, "--out", "own.npz")
    assert "--data" in run("train", "--from", "own.npz", status=2).stderr
    assert "be replayed" in run("train", "--from", "own.npz", "--data", digits_npz).stderr

    def offline(name):
        raise mnist_net.errors.DataError("No mirror delivered it.")

    monkeypatch.setattr(planning, "load_dataset", offline)
    model = replace(mnist_net.load("own.npz"), dataset="kmnist")
    mnist_net.adapt(model, mnist_net.load_data(digits_npz))
    assert "Nothing can be replayed: No mirror" in caplog.text
    mnist_net.adapt(replace(model, own_copy=True), mnist_net.load_data(digits_npz))
    assert "your own copy of kmnist" in caplog.text


def test_what_cannot_go_on_from_a_model_is_named(model_path, few):
    images, labels = few.test.images, few.test.labels
    np.savez("small.npz", x=images[:, :20, :20], y=labels)
    np.savez("words.npz", x=images, y=np.where(labels < 5, "low", "high"))
    for args, status, cause in [
        (["--data", "small.npz"], 1, "20x20"),
        (["--data", "words.npz"], 1, "'high'"),
        (["--hidden", 17], 2, "--hidden"),
        (["--activation", "relu"], 2, "--activation"),
        (["--init-std", 1], 2, "--init-std"),
        (["--preset", "book"], 2, "--preset"),
        (["--out", model_path], 1, "inputs"),
    ]:
        assert cause in run("train", "--from", model_path, *args, status=status).stderr
    assert not Path("models").exists()


def test_ctrl_c_in_python_keeps_the_finished_epochs(few):
    def stop(epoch):
        if epoch.epoch == 3:
            raise KeyboardInterrupt

    with pytest.raises(mnist_net.Interrupted) as caught:
        mnist_net.train(few, hidden=32, on_epoch=stop)
    model = caught.value.model
    assert len(model.history) == 3
    assert evaluate(model, few).loss == pytest.approx(model.history[-1].held_out_loss, rel=1e-3)


@pytest.mark.parametrize("out", [[], ["--out", "models/old.npz"], ["--out", "models/free.npz"]])
def test_ctrl_c_saves_aside_and_says_how_to_go_on(digits_npz, out):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    write("models/old.npz", FORMAT_1.read_bytes())
    args = "--data", digits_npz, "--hidden", 32, "--epochs", 10_000, "--seed", 2, *out
    process = spawn("train", *args, preexec_fn=as_in_a_terminal)
    next(line for line in process.stdout if line.split()[:1] == ["100"])
    process.send_signal(signal.SIGINT)
    lines = process.communicate()[1].splitlines()
    assert len(lines) == 3, lines
    go_on = lines[1]
    assert process.returncode == 130
    assert same_weights(mnist_net.load(), mnist_net.load(FORMAT_1))
    words = shlex.split(go_on.removeprefix("Go on: mnist-train"))
    assert (words[1] == "models/free.npz") == ("models/free.npz" in out)
    resumed = run_json("train", *words, "--epochs", 2)
    assert resumed["test_accuracy"] > 0.7
    assert mnist_net.load().settings["from"] == Path(words[1]).name
