from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

import mnist_net
from mnist_net.pictures import MIN_CONFIDENCE
from support import run, run_json
from support.models import FORMAT_1


def saved_set(name, data):
    np.savez(name, x=data.images, y=data.labels)
    return name


def trained(name, data, preset="fast", **settings):
    model = mnist_net.train(data, preset, **{"hidden": 24, "epochs": 4} | settings)
    return mnist_net.save(model, name)


def refusal(*args):
    result = run("eval", *args, status=1)
    assert result.stdout == ""
    return result.stderr


@pytest.fixture
def unseen(few):
    return "--data", saved_set("unseen.npz", few.test)


@pytest.fixture
def own(mnist):
    """A file with no test part, so that training holds a share of it out."""
    return saved_set("own.npz", mnist.test.take(slice(2000, 3000)))


def test_gaps_are_judged_by_mcnemars_test(few, unseen, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    paths = [trained("a.npz", few, hidden=3), trained("b.npz", few), trained("c.npz", few, lr=3.0)]
    found = run_json("eval", *paths, *unseen)
    for path, document in zip(paths, found, strict=True):
        assert document | {"p_value": None} == run_json("eval", path, *unseen)
        assert document["settings"] == mnist_net.load(path).settings

    truth = np.array(few.test.classes)[few.test.labels]
    right = [mnist_net.load(path).predict(few.test.images) == truth for path in paths]
    best = [document["p_value"] for document in found].index(None)
    assert right[best].sum() == max(map(np.sum, right))
    lines = run("eval", *paths, *unseen).stdout.splitlines()
    for index in {0, 1, 2} - {best}:
        differ = right[index] != right[best]
        p = binomtest(int(right[index][differ].sum()), int(differ.sum())).pvalue
        assert found[index]["p_value"] == pytest.approx(p)
        line = next(line for line in lines if line.startswith(paths[index].name))
        assert ("worse" if p < 0.05 else "may be chance") in line
    assert found[0]["p_value"] < 0.05
    assert lines[2].split()[7:9] == ["hidden", "lr"]
    assert "momentum" not in lines[2]


def test_a_table_of_many_models_and_settings_fits_the_terminal(few, unseen, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    fast, book = trained("fast.npz", few), trained("book.npz", few, "book", epochs=30, lr=1.0)
    copies = [mnist_net.save(mnist_net.load(fast), f"run-{n}/model.npz") for n in range(5)]
    text = run("eval", fast, book, FORMAT_1, *copies, *unseen).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert all(text.count(str(path)) == 1 for path in copies)
    assert "momentum" in text
    assert str(FORMAT_1.parent) not in text


def test_one_model_shows_only_the_settings_that_apply(few, unseen):
    text = run("eval", trained("book.npz", few, "book", epochs=30, lr=1.0), *unseen).stdout
    assert all(each in text for each in ("preset book", "hidden 24", "lr 1,", "train size 2000"))
    assert not any(each in text for each in ("warp", "whitening", "focus", "momentum", "None"))


def test_a_hand_trained_model_is_scored_and_compared(few, unseen):
    net = mnist_net.TwoLayerNet(hidden_size=7, seed=0)
    path = mnist_net.save(mnist_net.Classifier.of(net, few), "hand.npz")
    assert run_json("eval", path, *unseen)["settings"] == {}
    assert "hidden 7" in run("eval", path, *unseen).stdout
    assert "worse" in run("eval", path, trained("a.npz", few), *unseen).stdout


def test_classes_in_another_order_are_matched_by_name(few, unseen):
    model = mnist_net.load(trained("a.npz", few))
    params = model.net.params | {name: model.net.params[name][..., ::-1] for name in ("W2", "b2")}
    net = mnist_net.TwoLayerNet.from_params(params)
    mnist_net.save(replace(model, net=net, classes=model.classes[::-1], dataset=None), "b.npz")
    a, b = run_json("eval", "a.npz", "b.npz", *unseen)
    assert a["accuracy"] == b["accuracy"]
    assert {a["p_value"], b["p_value"]} == {None, 1}


def test_other_sizes_classes_or_default_data_are_not_compared(few, unseen):
    model = mnist_net.load(trained("a.npz", few))
    halves = (replace(d, images=d.images[:, ::2, ::2], name=None) for d in (few.train, few.test))
    trained("small.npz", mnist_net.Splits.of(*halves))
    mnist_net.save(replace(model, classes=tuple("abcdefghij")), "letters.npz")
    mnist_net.save(replace(model, dataset=None), "own.npz")
    assert "a.npz and small.npz" in refusal("a.npz", "a.npz", "small.npz", *unseen)
    assert "different classes" in refusal("a.npz", "letters.npz", *unseen)
    assert "--data or --dataset" in refusal("a.npz", "own.npz")
    assert len(run_json("eval", "a.npz", "own.npz", *unseen)) == 2


def test_only_a_share_that_all_held_out_is_compared(few, own, unseen):
    for name, seed in [("a.npz", 0), ("b.npz", 0), ("c.npz", 1)]:
        trained(name, mnist_net.load_data(own, seed=seed))
    stranger = trained("stranger.npz", few)
    found = run_json("eval", stranger, "a.npz", "b.npz", "--data", own)
    assert {each["count"] for each in found} == {len(mnist_net.load_data(own).test)}
    assert "held-out images" in run("eval", stranger, "a.npz", "--data", own).stdout
    assert "a.npz and c.npz" in refusal(stranger, "a.npz", "c.npz", "--data", own)
    assert len(run_json("eval", "a.npz", "c.npz", *unseen)) == 2


def test_training_images_do_not_pass_as_a_fair_test(few, own):
    trained("a.npz", few)
    trained("b.npz", mnist_net.load_data(own))
    seen = saved_set("seen.npz", few.train)
    assert "a.npz was trained on" in refusal("b.npz", "a.npz", "--data", seen)
    assert "not be a fair test" in refusal("a.npz", "a.npz", "--data", seen)

    images = np.concatenate([few.train.images[:30], few.test.images])
    np.savez("mixed.npz", x=images, y=np.r_[few.train.labels[:30], few.test.labels])
    assert "Left out 30 images" in run("eval", "b.npz", "a.npz", "--data", "mixed.npz").stderr
    b, a = run_json("eval", "b.npz", "a.npz", "--data", "mixed.npz")
    assert a["count"] == b["count"] == 1000
    assert a["accuracy"] == mnist_net.evaluate(mnist_net.load("a.npz"), few).accuracy


def test_format_1_models_are_not_compared_on_their_training_images(mnist):
    seen = saved_set("seen.npz", mnist.train.take(slice(20_000)))
    assert "not be a fair test" in refusal(FORMAT_1, FORMAT_1, "--data", seen)


@pytest.mark.parametrize(("rejects", "shift"), [(False, 0), (True, -2), (True, -200)])
def test_thresholds_use_the_confidence_that_predict_gives(few, unseen, rejects, shift):
    model = replace(mnist_net.load(trained("a.npz", few)), rejects=rejects)
    model.net.params["b2"] += shift  # -200 makes every confidence underflow
    found = run_json("eval", mnist_net.save(model, "a.npz"), *unseen)
    expected = mnist_net.evaluate(model, few)
    assert found["confusion"] == expected.confusion.tolist()
    assert found["loss"] == pytest.approx(expected.loss, rel=1e-5)

    confidences = model.confidences(few.test.images)
    right = confidences.argmax(axis=1) == few.test.labels
    for each in found["thresholds"]:
        kept = right[confidences.max(axis=1) >= each["min_confidence"]]
        assert (each["count"], each["accuracy"]) == (len(kept), kept.mean() if len(kept) else None)
    sure = next(t for t in found["thresholds"] if t["min_confidence"] == MIN_CONFIDENCE)
    lines = run("eval", "a.npz", *unseen).stdout.splitlines()
    assert next(line for line in lines if "sure" in line).split()[3] == str(sure["count"])


def test_the_network_runs_once_on_each_image(few, monkeypatch):
    mnist_net.save(replace(mnist_net.load(trained("a.npz", few)), rejects=True), "a.npz")
    forward, counts = mnist_net.TwoLayerNet.forward_cached, []

    def counted(net, X):
        counts.append(len(X))
        return forward(net, X)

    monkeypatch.setattr(mnist_net.TwoLayerNet, "forward_cached", counted)
    run("eval", "a.npz", "--dataset", "mnist", "--report", "report.html")
    assert 10_000 <= sum(counts) < 20_000
