"""A shortcut must not throw the signal away."""

import numpy as np
import pytest

import mnist_net
from mnist_net import Dataset, Splits
from mnist_net.fitting import planning
from mnist_net.fitting.planning import plan


def own(images, labels, **options):
    return Splits.of(Dataset.from_arrays(images, labels), **options)


@pytest.mark.parametrize("count", [100, 400, 1000, 2000])
def test_ordinary_digits_keep_both_shortcuts(few, caplog, count):
    recipe = plan(own(few.train.images[:count], few.train.labels[:count])).recipe
    assert recipe.basis > 0 < recipe.distortion
    assert not caplog.messages


def test_named_sets_are_not_probed(mnist, monkeypatch):
    monkeypatch.setattr(planning, "unsafe_shortcuts", None)
    assert plan(mnist).recipe.basis


def test_a_faint_mark_is_learned(mnist, caplog):
    images, marked = (
        mnist.train.images[:6000].copy(),
        np.random.default_rng(0).integers(2, size=6000),
    )
    images[:, 1, 1] = 40 * marked
    data = own(images, marked)
    assert mnist_net.evaluate(mnist_net.train(data), data).accuracy > 0.98
    assert "No basis" in caplog.text
    assert plan(data, basis=30).recipe.basis == 30  # a chosen setting stands


def test_warps_are_dropped_if_one_pixel_of_position_matters(few, caplog):
    rng = np.random.default_rng(0)
    images, rows = few.train.images.copy(), rng.integers(9, 19, 2000)
    images[:, :, :3] = 0
    images[np.arange(2000), rows, :3] = 255
    assert plan(own(images, rows % 2, handwriting=True)).recipe.distortion == 0
    assert "No warps" in caplog.text


def test_a_rare_class_is_found(mnist):
    images, labels = mnist.train.images[:30_000], mnist.train.labels[:30_000] == 8
    keep = ~labels | (np.cumsum(labels) <= 40)
    data = Splits.of(
        Dataset.from_arrays(images[keep], labels[keep] * 1),
        Dataset.from_arrays(mnist.test.images, (mnist.test.labels == 8) * 1),
    )
    common, rare = mnist_net.evaluate(mnist_net.train(data, "fast"), data).per_class
    assert rare.recall > 0.32
    assert common.recall > 0.99
