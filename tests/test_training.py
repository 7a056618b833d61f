from dataclasses import replace

import numpy as np
import pytest
import threadpoolctl

import mnist_net
from mnist_net import Dataset, Splits, batches
from mnist_net.classifier import plan
from mnist_net.datasets.dataset import as_inputs
from mnist_net.errors import SettingsError, TrainingError
from mnist_net.focus import Focus
from mnist_net.metrics import score, wilson_interval
from mnist_net.recipes import Recipe
from mnist_net.trainer import Trainer
from support import same_weights

SMALL = {"hidden": 24, "epochs": 2}


def accuracy(data, preset="standard", **settings):
    return mnist_net.evaluate(mnist_net.train(data, preset, **settings), data).accuracy


def test_accuracy_floors(mnist, model):
    # A little under the means, since other processors round differently.
    assert accuracy(mnist, "fast") >= 0.979
    assert mnist_net.evaluate(model, mnist).accuracy >= 0.989


def test_book_gives_the_textbook_result(mnist):
    assert 0.943 <= accuracy(mnist, "book") <= 0.952


def test_2000_digits_reach_97_percent(mnist, few):
    assert accuracy(Splits.of(few.train, mnist.test)) >= 0.97


@pytest.mark.parametrize(
    "setting",
    [
        {"hidden": 16}, {"hidden": 2048}, {"batch_size": 16}, {"batch_size": 1024}, {"epochs": 1},
        {"activation": "relu"}, {"basis": 0}, {"momentum": 0}, {"momentum": 0.98},
    ],
    ids=str,
)  # fmt: skip
def test_fast_survives_one_change(mnist, setting):
    assert accuracy(mnist, "fast", **setting) > 0.92


@pytest.mark.parametrize("preset", ["book", "fast", "standard"])
def test_100_images_are_enough_to_learn_from(few, preset):
    assert accuracy(Splits.of(few.train.take(slice(100)), few.test), preset) > 0.55


@pytest.mark.parametrize("batch_size", [7, 64, 1000])
@pytest.mark.parametrize("distortion", [0, 1])
def test_each_image_is_fed_once_an_epoch(few, monkeypatch, batch_size, distortion):
    monkeypatch.setattr(batches, "CHUNK_NUMBERS", 50_000)
    recipe = Recipe(epochs=2, batch_size=batch_size, distortion=distortion)
    chunks = Trainer(few.train.images[:101], np.arange(101), 101, recipe, seed=0).chunks
    first, second = np.split(np.concatenate([chunk.labels for chunk in chunks]), 2)
    assert sorted(first) == sorted(second) == list(range(101))
    assert first.tolist() != second.tolist()


@pytest.mark.parametrize("batch_size", [33, 1000])
def test_epoch_figures_are_weighted_by_count(few, monkeypatch, batch_size):
    monkeypatch.setattr(batches, "CHUNK_NUMBERS", 80_000)
    data = few.train.take(slice(100))
    recipe = Recipe(epochs=1, batch_size=batch_size, lr=1e-20, init_std=0.5)
    trainer = Trainer(data.images, data.labels, 10, recipe, seed=0)
    (epoch,) = trainer.run()
    x = as_inputs(data.images)
    assert epoch.train_loss == pytest.approx(trainer.net.loss(x, data.labels), rel=1e-5)
    assert epoch.train_accuracy == pytest.approx(trainer.net.accuracy(x, data.labels))


def test_the_seed_alone_decides_the_weights(few):
    first = mnist_net.train(few, seed=5, **SMALL)
    again = mnist_net.train(few, seed=5, on_epoch=lambda e: np.random.seed(e.epoch), **SMALL)
    assert same_weights(first, again)
    assert not same_weights(first, mnist_net.train(few, seed=6, **SMALL))


def test_focus_repeats_hard_samples_but_not_hopeless_ones():
    focus = Focus(300, 10, np.random.default_rng(0))
    wrong = np.repeat([0.0, 0.3, 1.0], 100)
    for _ in range(12):
        rows = focus.next_epoch()
        focus.observe(np.arange(300), np.stack([1 - wrong, wrong], axis=1), np.zeros(300, int))
        focus.end_epoch()
    assert np.bincount(rows // 100) == pytest.approx([25, 250, 25], abs=1)


def test_focus_does_not_depend_on_the_second_thread(few, monkeypatch):
    settings = {"hidden": 24, "epochs": 8}
    ahead = mnist_net.train(few, **settings)
    monkeypatch.setattr("mnist_net.trainer.one_ahead", lambda items: items)
    assert same_weights(ahead, mnist_net.train(few, **settings))
    assert not same_weights(ahead, mnist_net.train(few, **settings | {"focus": 1}))


def test_test_images_never_affect_the_weights(few):
    scrambled = replace(few.test, labels=few.test.labels[::-1], images=255 - few.test.images)
    other = Splits.of(few.train, scrambled)
    assert same_weights(mnist_net.train(few, **SMALL), mnist_net.train(other, **SMALL))


def test_validation_images_are_scored_and_not_trained_on(few):
    data = few.with_validation(300)
    assert (len(data.train), len(data.validation)) == (1700, 300)
    assert not {i.tobytes() for i in data.train.images} & {
        i.tobytes() for i in data.validation.images
    }
    model = mnist_net.train(data, **SMALL)
    result = mnist_net.evaluate(model, data.validation)
    assert model.history[-1].held_out_loss == pytest.approx(result.loss, rel=1e-4)


def test_labels_that_say_nothing_are_reported(few):
    images = np.repeat(few.train.images[:50], 10, axis=0)
    data = Splits.of(Dataset.from_arrays(images, np.arange(500) % 10), few.test)
    with pytest.raises(TrainingError, match=r"chance.*labels"):
        mnist_net.train(data, "fast")


def test_chosen_settings_stand_and_the_rest_adapt(mnist):
    usual, small = plan(mnist), plan(mnist, batch_size=16)
    assert small.lr == pytest.approx(usual.lr * 16 / usual.batch_size, rel=0.01)
    chosen = plan(mnist, batch_size=16, lr=1.0)
    assert (chosen.lr, chosen.output_lr_ratio) == (1.0, usual.output_lr_ratio)
    assert plan(mnist, "book") == Recipe(
        hidden=50, batch_size=100, lr=0.1, epochs=17, init_std=0.01
    )
    with pytest.raises(SettingsError, match="Unknown setting"):
        plan(mnist, hiden=3)


def test_scores_by_class():
    result = score(np.eye(3)[[0, 0, 1, 0]], np.array([0, 0, 1, 1]), ("a", "b", "c"))
    assert result.confusion.tolist() == [[2, 0, 0], [1, 1, 0], [0, 0, 0]]
    figures = [(each.precision, each.recall) for each in result.per_class]
    assert figures == [(2 / 3, 1), (1, 0.5), (None, None)]
    assert wilson_interval(0.81, 100) == pytest.approx((0.7222, 0.8749), abs=1e-4)
    assert wilson_interval(1.0, 10) == pytest.approx((0.7225, 1), abs=1e-4)


def test_training_holds_blas_to_one_thread_and_lets_go(few):
    def threads():
        found = threadpoolctl.ThreadpoolController().select(internal_api="openblas").info()
        return [each["num_threads"] for each in found if "numpy" in each["filepath"]]

    if not threads():
        pytest.skip("this NumPy does not bring its own OpenBLAS")
    during = []
    with threadpoolctl.threadpool_limits(2):
        mnist_net.train(few, on_epoch=lambda _: during.extend(threads()), **SMALL)
        assert (during, threads()) == ([1, 1], [2])
