"""Users' data from training through to prediction."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mnist_net
from mnist_net.data.named.catalogue import CATALOGUE
from support import QUICK, csv_rows, csv_text, idx_bytes, run, run_json, write
from support.reading import write_csv


@pytest.mark.parametrize(
    ("spellings", "classes"),
    [
        ([["5", 5.0, 5, '"5"'], [1], [26]], ["5", "1", "26"]),
        ([["cat"], ["犬"], ['"a, b"']], ["cat", "犬", "a, b"]),
    ],
)
def test_labels_survive_training_saving_and_prediction(few, spellings, classes):
    data = few.train.take(np.flatnonzero(few.train.labels < 3))
    labels = [spellings[t][i % len(spellings[t])] for i, t in enumerate(data.labels)]
    path = write_csv("set.csv", data, labels)
    run("train", "--data", path, *QUICK)
    assert set(run_json("eval", "--data", path)["classes"]) == set(classes)
    predicted = [answer["label"] for answer in run_json("predict", path)]
    assert np.mean(np.array(classes)[data.labels] == predicted) > 0.95
    odd = write_csv("odd.csv", data.take(slice(2)), ["zebra", "zebra"])
    assert "'zebra'" in run("eval", "--data", odd, status=1).stderr


def test_eval_scores_only_the_held_out_share_even_after_edits(few):
    path = write_csv("set.csv", few.train)
    trained = run_json("train", "--data", path, *QUICK, "--seed", 4)
    assert trained["test_size"] == pytest.approx(200, abs=5)
    assert trained["train_size"] + trained["test_size"] == 2000
    resorted = write_csv("sorted.csv", few.train.take(np.argsort(few.train.labels)))
    for same_images in (path, resorted):
        scored = run_json("eval", "--data", same_images)
        assert (scored["count"], scored["accuracy"]) == (
            trained["test_size"],
            trained["test_accuracy"],
        )
    grown = write("grown.csv", path.read_text() + write_csv("new.csv", few.test).read_text())
    assert 250 < run_json("eval", "--data", grown)["count"] < 350
    assert run_json("eval", "--data", "new.csv")["count"] == 1000


def test_copies_of_an_image_fall_on_one_side(few):
    data = mnist_net.Splits.of(few.train.take(np.arange(900) % 300))
    assert not {i.tobytes() for i in data.train.images} & {i.tobytes() for i in data.test.images}
    assert set(data.train.labels) == set(data.test.labels) == set(range(10))


def test_scoring_training_images_says_so(few, model_path):
    path = write_csv("train.csv", few.train)
    assert "trained on" in run("eval", model_path, "--data", path).stdout


def test_a_test_set_that_lacks_a_class(few, model_path):
    path = write_csv("some.csv", few.test.take(few.test.labels > 3))
    result = run_json("eval", model_path, "--data", path)
    assert result["classes"] == list("0123456789")
    assert result["accuracy"] > 0.97
    assert result["per_class"][0]["recall"] is None
    assert "nan" not in run("eval", model_path, "--data", path).stdout.lower()


def test_a_named_sets_model_reads_a_copy_with_numbered_labels(few, model):
    named = replace(model, dataset="fashion", classes=CATALOGUE["fashion"].classes)
    mnist_net.save(named)
    assert run_json("eval", "--data", write_csv("copy.csv", few.test))["accuracy"] > 0.97
    assert "no class '0'" in run("eval", "--dataset", "mnist", status=1).stderr


def test_wrong_image_size(few, model_path):
    np.savez("small.npz", x=few.test.images[:, :20, :20], y=few.test.labels)
    assert "20x20" in run("eval", model_path, "--data", "small.npz", status=1).stderr


def test_other_image_sizes_train(few):
    np.savez(
        "wide.npz", x=np.pad(few.train.images[:, ::2], [(0, 0), (0, 0), (5, 7)]), y=few.train.labels
    )
    assert run_json("train", "--data", "wide.npz", "--epochs", 20)["test_accuracy"] > 0.9


def test_unlabelled_files_are_predicted_and_not_scored(few, model, model_path):
    images = few.test.images[:30]
    np.savez("images.npz", x=images)
    np.save("images.npy", images)
    files = ["images.npz", "images.npy", write("images.idx", idx_bytes(images))]
    files.append(write("images.csv", csv_text(images.reshape(30, -1))))
    for path in files:
        answers = run_json("predict", "--model", model_path, path)
        assert [answer["label"] for answer in answers] == model.predict(images).tolist()
        assert "no labels" in run("eval", model_path, "--data", path, status=1).stderr


def test_kaggle_round_trip(few):
    header = [f"pixel{i}" for i in range(784)]
    write(
        "kaggle/train.csv",
        csv_text([["label", *header], *csv_rows(few.train.images, few.train.labels)]),
    )
    test = write("kaggle/test.csv", csv_text([header, *few.test.images.reshape(1000, -1)]))
    write("kaggle/sample_submission.csv", "ImageId,Label\n1,0\n")
    write("kaggle/plots/loss.png", "a stray picture")
    trained = run_json("train", "--data", "kaggle", *QUICK)
    assert run_json("eval", "--data", "kaggle")["count"] == trained["test_size"]
    for _ in range(2):
        run("predict", test, "--kaggle", "out.csv")
    first, *rows = csv.reader(Path("out.csv").read_text().splitlines())
    assert first == ["ImageId", "Label"]
    assert [int(row[0]) for row in rows] == list(range(1, 1001))
    assert np.mean([int(row[1]) for row in rows] == few.test.labels) > 0.8
    assert "inputs" in run("predict", test, "--kaggle", test, status=1).stderr
    assert "not an earlier" in run("predict", test, "--kaggle", "kaggle/train.csv", status=1).stderr
    run("predict", "absent.csv", test, "--kaggle", "other.csv", status=1)
    assert not Path("other.csv").exists()


def test_a_label_cannot_become_a_formula(few, model):
    mnist_net.save(replace(model, classes=tuple(f"={n}+1" for n in range(10))))
    np.save("seven.npy", few.test.images[:1])
    run("predict", "seven.npy", "--kaggle", "out.csv")
    assert Path("out.csv").read_text() == "ImageId,Label\n1,'=7+1\n"


def test_dark_ink_on_white_arrays_is_inverted(few, model_path):
    np.savez("white.npz", images=255 - few.test.images, y=few.test.labels)
    assert run_json("eval", model_path, "--test-data", "white.npz")["accuracy"] > 0.97
    assert run_json("predict", "--model", model_path, "white.npz")[0]["label"] == "7"


def test_a_file_of_one_image(few, model_path):
    seven = few.test.images[0]
    np.save("square.npy", seven)
    np.save("flat.npy", seven.ravel())
    paths = "square.npy", "flat.npy", write("grid.csv", csv_text(seven))
    assert [a["label"] for a in run_json("predict", "--model", model_path, *paths)] == ["7"] * 3


def test_testing_on_the_training_file_says_so(few):
    path = write_csv("set.csv", few.test)
    assert "too good" in run("train", "--data", path, "--test-data", path, *QUICK).stderr
