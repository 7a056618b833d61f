import sys
from dataclasses import replace

import numpy as np
import pytest
import threadpoolctl

import mnist_net
from mnist_net import Dataset, Splits
from mnist_net.errors import SettingsError, TrainingError
from mnist_net.fitting import planning
from mnist_net.fitting.run import Run
from mnist_net.training.inputs import as_inputs
from mnist_net.training.recipes import Recipe
from support import same_weights

SMALL = {"hidden": 24, "epochs": 2}


def accuracy(data, preset="standard", **settings):
    return mnist_net.evaluate(mnist_net.train(data, preset, **settings), data).accuracy


def test_accuracy_floors(mnist, model):
    # A little under the means, since other processors round differently.
    assert accuracy(mnist, "fast") >= 0.979
    assert mnist_net.evaluate(model, mnist).accuracy >= 0.991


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


def test_the_seed_alone_decides_the_weights(few):
    first = mnist_net.train(few, seed=5, **SMALL)
    again = mnist_net.train(few, seed=5, on_epoch=lambda e: np.random.seed(e.epoch), **SMALL)
    assert same_weights(first, again)
    assert not same_weights(first, mnist_net.train(few, seed=6, **SMALL))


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
    def plan(*args, **settings):
        return planning.plan(*args, **settings).recipe

    usual, small = plan(mnist), plan(mnist, batch_size=16)
    assert small.lr == pytest.approx(usual.lr * 16 / usual.batch_size, rel=0.01)
    chosen = plan(mnist, batch_size=16, lr=1.0)
    assert (chosen.lr, chosen.output_lr_ratio) == (1.0, usual.output_lr_ratio)
    assert plan(mnist, "book") == Recipe(
        hidden=50, batch_size=100, lr=0.1, epochs=17, init_std=0.01
    )
    with pytest.raises(SettingsError, match="Unknown setting"):
        plan(mnist, hiden=3)


def test_training_figures_are_the_networks_own_on_plain_images(few):
    model = mnist_net.train(few, **SMALL)
    result = mnist_net.evaluate(model, few.train)
    assert model.history[-1].train_loss == pytest.approx(result.loss, rel=1e-4)
    assert model.history[-1].train_accuracy == pytest.approx(result.accuracy, abs=1e-3)


@pytest.mark.parametrize(
    ("preset", "handwriting", "off"),
    [
        *(
            ("best", True, {name: value})
            for name, value in {
                "basis": 0, "whitening": 0, "distortion": 0, "pen_change": 0, "focus": 1,
                "momentum": 0, "weight_decay": 0, "label_smoothing": 0, "schedule": "constant",
                "output_lr_ratio": 1, "init": "plain", "init_bias": 0, "noise": 0, "members": 1,
                "forms": 0, "non_digits": 0,
            }.items()
        ),
        ("standard", True, {"distortion": 0}),
        ("standard", True, {"focus": 1}),
        ("standard", True, {"members": 1}),
        ("fast", True, {"init": "scaled"}),
        ("standard", False, {"noise": 0}),
        ("best", False, {"noise": 0}),
    ],
    ids=str,
)  # fmt: skip
def test_each_technique_is_in_its_preset_and_changes_the_weights(few, preset, handwriting, off):
    data = Splits.of(few.train.take(slice(600)), few.test, handwriting=handwriting)
    plan = planning.plan(data, preset, hidden=800, epochs=3)
    without = replace(plan, recipe=replace(plan.recipe, **off))
    weights = [finished(data, each.recipe).params["W1"] for each in (plan, without)]
    assert not np.array_equal(*weights)


def finished(data, recipe):
    run = Run((data.train.images, data.train.labels), 10, as_inputs, recipe, seed=0)
    assert len(list(run.epochs())) == recipe.epochs
    return run.network()


def test_a_short_run_of_best(mnist):
    assert accuracy(mnist, "best", epochs=3) >= 0.987


def test_narrow_networks_lose_nothing(mnist):
    model = mnist_net.train(mnist, hidden=64)
    assert (model.settings["members"], model.rejects) == (1, False)
    assert mnist_net.evaluate(model, mnist).accuracy >= 0.979


def test_the_weights_do_not_depend_on_the_number_of_cores(mnist, monkeypatch):
    data, models = mnist.with_train_size(6000, 0), []
    for cores in (1, 5):
        monkeypatch.setattr("mnist_net.training.inputs.CORES", cores)
        with threadpoolctl.threadpool_limits(cores):
            models.append(mnist_net.train(data, epochs=2))
    assert same_weights(*models)


def test_a_notebook_gets_a_progress_bar(few, monkeypatch, capsys):
    mnist_net.train(few, **SMALL)
    assert capsys.readouterr().out == ""
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    mnist_net.train(few, **SMALL)
    assert "training: 100%" in capsys.readouterr().out
