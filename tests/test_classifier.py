"""What a model knows of its training images, and the arrays that it takes."""

from dataclasses import replace

import numpy as np
import pytest

import mnist_net
from mnist_net import Classifier, Dataset, Splits
from mnist_net.errors import DataError, SettingsError
from support import QUICK, names_of, run, run_json, write, write_npz
from support.models import FIXTURES, FORMAT_1, small_model
from support.reading import png, write_csv


def mixed(*sets):
    images, labels = np.concatenate([s.images for s in sets]), [t for s in sets for t in s.labels]
    return Dataset.from_arrays(images, labels)


@pytest.mark.parametrize("count", [0, 1, 40, 900])
def test_training_images_are_counted_however_few(relu_model, mnist, count):
    model = mnist_net.load(mnist_net.save(relu_model))
    data = mixed(mnist.test.take(slice(50)), mnist.train.take(slice(5000, 5000 + count)))
    scored = model.unseen_part(data)
    assert scored.trained_on == count
    assert (f"{count} that" if count else "test images") in scored.description


def test_the_commands_say_how_many_were_trained_on(few):
    path = write_npz("set.npz", few.train, mixed(few.train.take(slice(37)), few.test))
    assert "37" in run("train", "--data", path, *QUICK, "--quiet").stderr
    assert "including 37 that" in run_json("eval", "--data", path)["scored"]


@pytest.mark.parametrize("pixels", [3, 9, 784])
def test_images_that_differ_in_one_pixel_have_different_hashes(pixels):
    images = np.concatenate([np.eye(pixels, dtype=np.uint8) * v for v in (2, 128, 255)])
    assert len(set(Dataset.from_arrays(images).hashes.tolist())) == len(images)


def test_validation_keeps_copies_on_one_side(few):
    data = Splits.of(few.train.take(np.arange(3000) % 500), few.test).with_validation(500)
    assert len(data.validation) == data.split.validation == 498
    assert not set(data.train.hashes) & set(data.validation.hashes)
    assert small_model(data).unseen_part(data.validation).trained_on == 0


def test_train_size(few):
    ten = few.with_train_size(10, seed=1).train
    assert sorted(ten.labels) == list(range(10))
    assert np.array_equal(ten.images, few.with_train_size(10, seed=1).train.images)
    assert not np.array_equal(ten.images, few.with_train_size(10, seed=2).train.images)
    assert small_model(few.with_train_size(300)).unseen_part(few.train).trained_on == 300
    for count in (1, 2001):
        with pytest.raises(SettingsError, match="from 2 to 2,000"):
            few.with_train_size(count)


def test_data_for_an_earlier_model_takes_its_form(relu_model, few):
    sevens = few.test.take(few.test.labels == 7)
    np.savez("sevens.npz", x=255 - sevens.images, y=sevens.labels)
    data = mnist_net.load_data("sevens.npz", like=relu_model)
    assert data.train.classes == relu_model.classes
    assert set(names_of(data.train) + names_of(data.test)) == {"7"}
    assert {*data.train.hashes, *data.test.hashes} == set(sevens.hashes)
    child = Classifier.of(relu_model.net, data, parent=relu_model)
    child = mnist_net.load(mnist_net.save(child))
    assert child.dataset == "mnist"
    assert child.unseen_part(few.train).trained_on == 2000
    assert len(child.unseen_part(sevens).data) == len(data.test) == 10

    np.savez("small.npz", x=sevens.images[:, :20, :20], y=sevens.labels)
    np.savez("letters.npz", x=sevens.images, y=["T"] * len(sevens))
    for path, cause in [("small.npz", "20x20"), ("letters.npz", "no class 'T'")]:
        with pytest.raises(DataError, match=cause):
            mnist_net.load_data(path, like=relu_model)


def test_a_share_held_out_for_a_child_was_not_seen_by_its_parent(few):
    path = write_csv("set.csv", few.train)
    parent = small_model(mnist_net.load_data(path, seed=1))
    assert parent.unseen_part(mnist_net.load_data(path, seed=2, like=parent).test).trained_on == 0


def test_splits_are_conformed_whole(relu_model, few):
    some = few.test.take(few.test.labels > 6)
    data = relu_model.conform(Splits.of(Dataset.from_arrays(some.images, some.labels)))
    assert data.train.classes == data.test.classes == relu_model.classes
    child = Classifier.of(relu_model.net, data, parent=relu_model)
    assert np.array_equal(child.unseen_part(some).data.images, data.test.images)


@pytest.mark.parametrize("path", [FORMAT_1, FIXTURES / "format-1-held-out.npz"])
def test_a_child_remembers_what_a_format_1_parent_saw(mnist, few, path):
    parent = mnist_net.load(path)
    child = Classifier.of(parent.net, parent.conform(Splits.of(few.test)), parent=parent)
    scored = mnist_net.load(mnist_net.save(child)).unseen_part(mnist.train.take(slice(1500)))
    assert scored.trained_on == (1500 if parent.dataset else 1500 - 149)


def test_a_picture_is_known_however_it_is_prepared(few):
    for number, (image, label) in enumerate(
        zip(few.test.images[:60], few.test.labels, strict=False)
    ):
        write(f"set/{label % 2}/{number}.png", png(255 - image.repeat(2, 0).repeat(2, 1)))
    data = mnist_net.load_data("set", handwriting=False)
    model = Classifier.of(mnist_net.TwoLayerNet(784, 4, 2), data)
    shifted = replace(data.train, images=np.roll(data.train.images, 1, 2))
    assert model.seen.find(shifted)[0].all()
    assert not model.seen.find(data.test)[0].any()


def test_one_image_in_any_form_gives_its_row_of_a_batch(relu_model, few):
    images = np.concatenate([few.test.images[:20], np.zeros((1, 28, 28), np.uint8)])
    for image, expected in zip(images, relu_model.predict_proba(images), strict=True):
        for form in (image, image.ravel(), image[None], image / 255, np.dstack([image] * 3)):
            assert relu_model.predict_proba(form)[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "shape", [(180, 180), (180, 180, 3), (90, 90, 4), (1, 180, 180), (400, 400)]
)
def test_the_message_gives_a_wrong_size(relu_model, shape):
    with pytest.raises(DataError, match=f"are {shape[1]}x{shape[1]}, but the model reads 28x28"):
        relu_model.predict(np.zeros(shape))


@pytest.mark.parametrize("count", [1, 5])
def test_overflowing_weights_are_named(few, count):
    net = mnist_net.TwoLayerNet(activation="relu", weight_init_std=1e30, seed=0)
    with pytest.raises(DataError, match="overflow"):
        Classifier.around(net).predict(few.test.images[:count])


def test_a_bare_network_is_evaluated_on_its_datas_own_classes(relu_model, few):
    lettered = replace(few.test, classes=tuple("abcdefghij"), name=None)
    result = mnist_net.evaluate(relu_model.net, lettered)
    assert result.accuracy == mnist_net.evaluate(relu_model, few).accuracy
    assert result.classes == lettered.classes


def test_reprs_are_one_short_line(relu_model, few):
    assert repr(few.test) == "<Dataset 'mnist': 1,000 images of 28x28, 10 classes>"
    assert repr(few) == "<Splits 'mnist': 2,000 training, 1,000 test images of 28x28, 10 classes>"
    assert repr(relu_model).endswith("-10, relu, trained on 60,000 images (mnist)>")
