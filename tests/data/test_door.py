"""Every route to a model gives the same answers, whatever the range, background or orientation."""

from dataclasses import replace

import numpy as np
import pytest

import mnist_net
from mnist_net import Classifier, Dataset, Splits
from mnist_net.data.door import Levels
from mnist_net.data.named import recognise
from mnist_net.data.named.catalogue import CATALOGUE
from mnist_net.errors import DataError
from support import QUICK, names_of, run, run_json, write_npz
from support.models import small_model
from support.reading import same_set, write_csv

CHANGES = {
    "0 to 16": (lambda a: np.rint(a / 255 * 16).astype(np.uint8), "stretched"),
    "0 to 100": (lambda a: np.rint(a / 255 * 100), "stretched"),
    "-1 to 1": (lambda a: a / 127.5 - 1, ""),
    "inverted": (lambda a: 255 - a, "inverted"),
    "inverted, 0 to 16": (lambda a: np.rint(16 - a / 255 * 16), "inverted"),
    "dark ink on grey": (lambda a: 200 - a // 2, "grey background"),
    "light ink on grey": (lambda a: 100 + a // 2, "grey background"),
    "transposed": (lambda a: a.swapaxes(1, 2), "look transposed"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_every_route_gives_the_clean_result(relu_model, few, name, caplog):
    change, notice = CHANGES[name]
    x, t, path = change(few.test.images), few.test.labels, mnist_net.save(relu_model)
    np.savez("set.npz", x=x, y=t)
    right = [
        run_json("eval", "--data", "set.npz")["accuracy"],
        mnist_net.evaluate(relu_model, Dataset.from_arrays(x, t)).accuracy,
        np.mean(relu_model.predict(x) == t.astype(str)),
        np.mean([int(a["label"]) for a in run_json("predict", "--model", path, "set.npz")] == t),
    ]
    if name != "transposed":  # which one image cannot show
        right.append(np.mean([int(relu_model.predict(image)[0]) for image in x] == t))
    assert right == pytest.approx(
        [mnist_net.evaluate(relu_model, few).accuracy] * len(right), 0.005
    )
    assert notice in caplog.text


@pytest.mark.parametrize("handwriting", [True, False])
def test_an_inverted_test_set_is_matched_to_the_training_set(few, handwriting):
    path = write_npz("set.npz", few.train, replace(few.test, images=255 - few.test.images))
    data = mnist_net.load_data(path, handwriting=handwriting)
    assert same_set(data.test, few.test)
    model = small_model(data)
    assert np.array_equal(model.predict(255 - few.test.images), model.predict(few.test.images))


def test_a_short_range_is_trained_on_as_full_bytes(few):
    small = CHANGES["0 to 16"][0](few.train.images)
    given = small.copy()
    data = Splits.of(Dataset.from_arrays(given, few.train.labels))
    assert np.array_equal(given, small)
    assert data.train.images.max() == data.test.images.max() == 255
    model = mnist_net.load(mnist_net.save(small_model(data)))
    assert mnist_net.evaluate(model, few.test).accuracy > 0.7
    faint = small[0].clip(max=12)  # on the model's own scale, not on one of its own
    assert np.array_equal(model.predict_proba(faint), model.predict_proba(np.rint(faint * 15.9375)))


@pytest.mark.parametrize("change", [lambda a: 255 - a, lambda a: a // 10, lambda a: a | 48])
def test_a_shade_that_tells_classes_apart_is_left_alone(few, change):
    images, labels = few.train.images.copy(), np.arange(2000) % 10 == 1
    images[labels] = change(images[labels])
    model = small_model(Splits.of(Dataset.from_arrays(images, labels), handwriting=False))
    assert np.mean(model.predict(images[labels]) == "True") > 0.95


def test_grey_paper_becomes_white_for_a_model_of_white_paper(few):
    white, grey = 255 - few.test.images, 220 - few.test.images // 2
    levels = Levels.of(replace(few.test, images=white))
    assert np.abs(levels.match(grey, "grey")[0].astype(int) - white).max() <= 2
    assert np.array_equal(Levels.of(replace(few.test, images=grey)).match(grey, "grey")[0], grey)


def test_upright_images_are_never_turned(few, caplog):
    weak = small_model(few, hidden=8, epochs=1)
    for start in range(0, 1000, 20):
        weak.predict(few.test.images[start : start + 20])
    weak.predict(few.test.images[few.test.labels == 1].swapaxes(1, 2))  # dashes, not ones
    assert "transposed" not in caplog.text


@pytest.mark.parametrize("shape", [(28, 28, 100), (28, 28, 3000), (784, 100), (784, 150)])
def test_images_along_the_last_axis_are_named(shape):
    x, t = np.zeros(shape, np.uint8), np.arange(shape[-1]) % 2
    np.savez("set.npz", x=x, y=t)
    for read in (lambda: Dataset.from_arrays(x, t), lambda: mnist_net.load_data("set.npz")):
        with pytest.raises(DataError, match="moveaxis"):
            read()


def test_labels_from_1_to_10(relu_model, few):
    data = Dataset.from_arrays(few.test.images, np.where(few.test.labels, few.test.labels, 10))
    with pytest.raises(DataError, match="10 stands for 0") as caught:
        mnist_net.evaluate(relu_model, data)
    assert "Remove" not in str(caught.value)


@pytest.mark.parametrize("missing", [None, np.nan, "null", "?", "--"])
def test_a_missing_label_in_a_list(missing):
    with pytest.raises(DataError, match="image 2 has no label"):
        Dataset.from_arrays(np.zeros((3, 4)), ["a", missing, "b"])


def test_repeated_data_is_joined(few):
    low, high = (few.train.take(rows) for rows in (few.train.labels < 5, few.train.labels >= 5))
    write_csv("a.csv", low)
    np.savez("b.npz", x=255 - high.images, y=high.labels)
    both = "--data", "a.csv", "--data", "b.npz"
    trained = run_json("train", *both, *QUICK)
    assert trained["train_size"] + trained["test_size"] == 2000
    scored = run_json("eval", *both)
    assert (scored["count"], scored["accuracy"]) == (trained["test_size"], trained["test_accuracy"])
    assert mnist_net.evaluate(mnist_net.load(), few.test).accuracy > 0.8
    np.savez("c.npz", x=high.images[:, :20, :20], y=high.labels)
    assert "c.npz: the images are 20x20" in run("train", *both, "--data", "c.npz", status=1).stderr


def test_a_named_set_is_known_by_its_contents_alone(mnist):
    data = mnist_net.load_data(write_npz("mine.npz", mnist.train, mnist.test))
    assert (data.train.name, data.test.name, data.train.source) == ("mnist", "mnist", "MNIST")
    images, labels = mnist.test.images.copy(), mnist.test.labels.copy()
    images[77, 14, 14] ^= 1
    labels[77] ^= 1
    for x, t in [(images, mnist.test.labels), (mnist.test.images, labels)]:
        assert recognise.recognised(Dataset.from_arrays(x, t)).name is None
    np.savez("test.npz", x=mnist.test.images, y=mnist.test.labels)
    assert mnist_net.load_data("test.npz").train.name is None


def test_a_recognised_set_has_its_class_names_and_suits_a_numbered_model(mnist, few, monkeypatch):
    entry = CATALOGUE["fashion"]._replace(digests=CATALOGUE["mnist"].digests)
    monkeypatch.setattr(recognise, "CATALOGUE", {"fashion": entry})
    path = write_npz("clothes.npz", mnist.train, mnist.test)
    data = mnist_net.load_data(path)
    assert names_of(data.test)[:2] == ["Sneaker", "Pullover"]
    assert not data.preparation.handwriting
    mnist_net.save(Classifier.of(mnist_net.TwoLayerNet(), data))
    assert "--data" in run("eval", status=2).stderr  # and nothing is downloaded
    mnist_net.save(replace(small_model(few), dataset=None))
    scored = run_json("eval", "--data", path)
    assert scored["data"] == "Fashion-MNIST"
    assert scored["accuracy"] > 0.8
