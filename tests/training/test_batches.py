import threading
import time

import numpy as np
import pytest
import threadpoolctl

import mnist_net
from mnist_net.training import chunks
from mnist_net.training.batches import Batches, Feed
from mnist_net.training.chunks import ChunkMaker
from mnist_net.training.inputs import as_inputs, in_blocks
from mnist_net.training.recipes import Recipe
from mnist_net.training.sampling import Sampler
from support import same_weights


def maker(images, **settings):
    """Each image is its own class, so that a target row says which image it belongs to."""
    recipe, rng = Recipe(**settings), np.random.default_rng(0)
    sampler = Sampler(np.arange(len(images)), np.ones(len(images)), recipe.focus, rng)
    return ChunkMaker([images], as_inputs, len(images), recipe, None, sampler, rng)


@pytest.mark.parametrize("batch_size", [7, 64, 1000])
@pytest.mark.parametrize("distortion", [0, 1e-6])
def test_each_image_is_fed_once_an_epoch_with_its_label(few, monkeypatch, batch_size, distortion):
    monkeypatch.setattr(chunks, "CHUNK_NUMBERS", 50_000)
    images = few.train.images[:101]
    source = Batches(maker(images, epochs=2, batch_size=batch_size, distortion=distortion))
    with source.shared(1) as (feed,):
        epochs = [list(feed.epoch()) for _ in range(2)]
    orders = []
    for batches in epochs:
        X, t = map(np.concatenate, zip(*batches, strict=True))
        orders.append(t.argmax(axis=1).tolist())
        assert len(batches) == feed.per_epoch
        assert sorted(orders[-1]) == list(range(101))
        assert np.allclose(X, as_inputs(images[orders[-1]]), atol=1e-4)
    assert orders[0] != orders[1]


def departures(images, **settings):
    """For each epoch, how far the inputs are from the plain images."""
    made = maker(images, **settings).chunks()
    return [chunk.inputs - as_inputs(images[chunk.rows]) for chunk in made]


def test_warps_fade_towards_the_end(few):
    sizes = [np.abs(d).mean() for d in departures(few.train.images[:300], epochs=4, distortion=1)]
    assert sizes[-1] < 0.6 * min(sizes[:2])


def test_noise_has_the_width_asked_for(few):
    (noise,) = departures(few.train.images[:100], epochs=1, noise=0.5)
    assert (noise.min(), noise.mean(), noise.max()) == pytest.approx((-0.25, 0, 0.25), abs=0.01)


def test_focus_repeats_hard_samples_but_not_hopeless_ones():
    sampler = Sampler(np.zeros(300, int), np.ones(300), 10, np.random.default_rng(0))
    wrong = np.repeat([0.0, 0.3, 1.0], 100)
    for _ in range(12):
        sampler.observe(np.arange(300), np.stack([1 - wrong, wrong], axis=1))
    assert np.bincount(sampler.next_epoch() // 100) == pytest.approx([25, 250, 25], abs=1)


@pytest.mark.parametrize("slow", [(Feed, "observe"), (Sampler, "observe")])
def test_the_weights_do_not_depend_on_which_thread_is_quicker(few, monkeypatch, slow):
    settings = {"hidden": 24, "members": 2, "epochs": 6}
    usual, method = mnist_net.train(few, **settings), getattr(*slow)
    delay = 0.001 if slow[0] is Feed else 0.02
    monkeypatch.setattr(*slow, lambda *args: time.sleep(delay) or method(*args))
    assert same_weights(usual, mnist_net.train(few, **settings))


def test_a_failure_in_one_member_ends_them_all(few, monkeypatch):
    def fail_unless_leading(feed, _):
        if not feed.leads:
            raise MemoryError

    before = threading.active_count()
    monkeypatch.setattr(Feed, "observe", fail_unless_leading)
    with pytest.raises(MemoryError):
        mnist_net.train(few, hidden=24, members=3)
    assert threading.active_count() == before


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"hidden": 24}, 1), ({"preset": "book", "hidden": 800, "init_std": 0.1}, 2)],
)
def test_blas_keeps_its_threads_only_for_large_products(few, settings, expected):
    def threads():
        return {
            i["num_threads"] for i in threadpoolctl.threadpool_info() if "numpy" in i["filepath"]
        }

    if not threads():
        pytest.skip("this NumPy does not bring its own BLAS")
    during = set()
    with threadpoolctl.threadpool_limits(2):
        mnist_net.train(few, on_epoch=lambda _: during.update(threads()), epochs=4, **settings)
        assert (during, threads()) == ({expected}, {2})


@pytest.mark.parametrize("count", [1, 192, 193, 5000])
def test_blocks_give_the_same_as_all_at_once(count):
    rows = np.arange(count * 3).reshape(count, 3)
    assert np.array_equal(in_blocks(np.square, rows, width=10**6), rows**2)
