"""Folders of pictures to train on."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import mnist_net
from mnist_net.errors import DataError
from mnist_net.outputs.answers import read
from mnist_net.pictures.sets import choose_preparation, on_threads, prepare_set
from support import QUICK, run, run_json, write
from support.drawings import STROKES, blank, drawing, saved


def test_many_pictures_give_their_results_in_order(model):
    sources = [saved(drawing(digit), f"{digit}.png") for digit in STROKES]
    sources[1] = sources[1].read_bytes()
    *images, fault = prepare_set([*sources, blank()], model.preparation, model.confidences)
    assert np.array_equal(images, [read(model, each, one=True).digits[0].image for each in sources])
    assert "No digit found" in str(fault)


def test_pictures_are_not_read_far_ahead_of_their_use():
    begun = []
    results = on_threads(begun.append, [bytes(100_000)] * 1000)
    next(results)
    results.close()
    assert len(begun) < 100


@pytest.mark.parametrize("split", [False, True])
def test_training_on_a_folder_of_handwriting(few, split):
    for index, (image, label) in enumerate(
        zip(few.train.images[:400], few.train.labels, strict=False)
    ):
        part = ("test/" if index % 5 == 0 else "train/") if split else ""
        saved(Image.fromarray(255 - image).resize((70, 70)), f"set/{part}digit {label}/{index}.png")
    write("set/.DS_Store", "junk")
    trained = run_json("train", "--data", "set", "--epochs", 20)
    assert trained["settings"]["handwriting"]
    assert trained["test_accuracy"] > 0.7
    assert trained["test_size"] == pytest.approx(80 if split else 40, abs=4)
    assert run_json("eval", "--data", "set")["accuracy"] == trained["test_accuracy"]
    assert run_json("predict", saved(drawing("7"), "seven.png"))[0]["label"] == "digit 7"
    # Words do not join up into a text, so two characters get one label, in doubt.
    two = np.hstack([drawing("7"), drawing("2")])
    answer = read(mnist_net.load(), two, min_confidence=0.51)
    assert (answer.label in mnist_net.load().classes, answer.sure) == (True, False)


def test_other_pictures_keep_their_size_and_shading():
    rng = np.random.default_rng(0)
    for index in range(40):
        picture = Image.new("L", (40, 30))
        shape = getattr(ImageDraw.Draw(picture), ["ellipse", "rectangle"][index % 2])
        shape((5, 3, *rng.integers(24, 28, 2)), int(rng.integers(90, 200)))
        path = saved(picture, f"set/{index % 2}/{index}.png")
    run("train", "--data", "set", *QUICK)
    look = mnist_net.load().preparation
    assert (look.handwriting, look.shape) == (False, (30, 40))
    assert np.array_equal(next(prepare_set([path], look)), picture)


def by_size(few, index):
    side = (18, 32)[index % 2]
    zero = Image.fromarray(255 - few.train.images[few.train.labels == 0][index]).resize(
        (side, side)
    )
    picture = Image.new("L", (32, 32), 255)
    picture.paste(zero, (16 - side // 2,) * 2)
    return picture


def by_position(few, index):
    a, b, c, d = np.random.default_rng(index).integers(-2, 3, 4).tolist()
    picture, row = Image.new("L", (32, 32), 255), (8, 24)[index % 2]
    ImageDraw.Draw(picture).line([(8 + a, row + b), (24 + c, row + d)], 0, 2)
    return picture


@pytest.mark.parametrize("draw", [by_size, by_position])
def test_framing_never_throws_the_signal_away(few, draw):
    for index in range(160):
        saved(draw(few, index), f"set/{index % 2}/{index}.png")
    assert "used whole" in run("train", "--data", "set", "--preset", "fast").stderr
    labels = [answer["label"] for answer in run_json("predict", "set")]
    assert np.mean(np.array(labels) == np.repeat(["0", "1"], 80)) > 0.95


def test_classes_photographed_in_different_light_are_still_framed():
    rng, labels = np.random.default_rng(0), np.arange(80) % 4
    places = rng.integers(5, 150, (80, 2)).tolist()
    pictures = [
        drawing("2457"[t], at=at, paper=130 + 40 * t)
        for t, at in zip(labels.tolist(), places, strict=True)
    ]
    assert choose_preparation(pictures, labels, None).handwriting


def test_a_model_of_arrays_reads_their_pictures_as_it_was_taught(few):
    images = np.array([np.roll(x, 3 - i % 7, 1) for i, x in enumerate(few.train.images[:300])])
    np.savez("moved.npz", x=images, y=few.train.labels[:300])
    run("train", "--data", "moved.npz", "--handwriting", *QUICK)
    for image in (images[0], 255 - images[0]):
        assert np.array_equal(read(mnist_net.load(), image).digits[0].image, images[0])


def write_classes(*folders):
    for folder in folders:
        for digit in "27":
            for pen in (4, 8, 12):
                saved(drawing(digit, pen=pen), f"{folder}/{digit}/{pen}.png")


@pytest.mark.parametrize(
    "folders",
    [("trainingSet", "testSet"), ("train_images", "val"), ("zip/training", "zip/testing")],
)
def test_part_folders_are_not_taken_for_classes(folders):
    write_classes(*(f"set/{folder}" for folder in folders))
    saved(blank(), f"set/{folders[0]}/7/4.seen.png")
    data = mnist_net.load_data("set")
    assert (data.train.classes, len(data.train), len(data.test)) == (("2", "7"), 6, 6)


def test_two_levels_of_possible_classes_are_refused():
    write_classes("set/anna", "set/ben")
    with pytest.raises(DataError, match="could be anna, ben"):
        mnist_net.load_data("set")


def test_a_class_may_be_called_train():
    write_classes("set")
    Path("set/2").rename("set/train")
    assert mnist_net.load_data("set").train.classes == ("7", "train")
