"""model_prepare, compiled with checks for overflow and for reads outside the frame."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import mnist_net
from mnist_net.pictures.preparation import Preparation
from support import run, write
from support.drawings import STROKES, drawing
from support.exports import camera_frame, cc, needs_cc, random_model
from support.prepare_reference import prepared

pytestmark = needs_cc

DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include "model.h"
int main(void) {
    int32_t shape[2];
    uint8_t pixels[MODEL_PIXELS];
    while (fread(shape, sizeof shape, 1, stdin)) {
        const size_t size = (size_t)shape[0] * shape[1];
        uint8_t *grey = malloc(size);
        if (fread(grey, 1, size, stdin) != size) return 1;
        putchar(model_prepare(grey, shape[1], shape[0], pixels));
        fwrite(pixels, sizeof pixels, 1, stdout);
        free(grey);
    }
    return 0;
}
"""
MNIST = Preparation.like_mnist()


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """Gives the C's image for each frame, or None for a blank one."""
    folders = {}

    def prepare(frames, preparation=MNIST):
        if preparation not in folders:
            folder = folders[preparation] = tmp_path_factory.mktemp("c")
            model = replace(random_model(preparation.shape, hidden=1), preparation=preparation)
            run("export", mnist_net.save(model), "--format", "c-int8", "--out", folder)
            write(folder / "driver.c", DRIVER)
            cc("-fsanitize=address", "model.c", "driver.c", "-o", "driver", folder=folder)
        sent = b"".join(np.int32(frame.shape).tobytes() + frame.tobytes() for frame in frames)
        program, no_leak_check = folders[preparation] / "driver", {"ASAN_OPTIONS": "detect_leaks=0"}
        output = subprocess.check_output(program, input=sent, env=no_leak_check)
        rows = np.frombuffer(output, np.uint8).reshape(len(frames), -1)
        return [row[1:].reshape(preparation.shape) if row[0] else None for row in rows]

    return prepare


def assert_as_in_python(compiled, frames, preparation=MNIST):
    images = compiled(frames, preparation)
    for frame, image in zip(frames, images, strict=True):
        assert np.array_equal(image, prepared(frame, preparation))
    return images


def test_camera_frames_are_read(compiled, model, mnist):
    rng = np.random.default_rng(0)
    frames = [camera_frame(image, rng) for image in mnist.test.images[:200]]
    images = np.array(assert_as_in_python(compiled, frames))
    assert np.mean(model.outputs(images).argmax(axis=1) == mnist.test.labels[:200]) >= 0.97


def test_images_that_are_framed_already_keep_their_accuracy(compiled, model, mnist):
    digits, labels = mnist.test.images[:500], mnist.test.labels[:500]
    for frames in (digits, 255 - digits):
        images = np.array(compiled(frames))
        assert np.mean(model.outputs(images).argmax(axis=1) == labels) >= 0.98


@pytest.mark.parametrize("pen", [1, 6, 22])
@pytest.mark.parametrize(("ink", "paper"), [(0, 255), (255, 0), (90, 160)])
def test_a_touch_screen_with_a_stray_tap(compiled, model, pen, ink, paper):
    pictures = [drawing(d, (320, 240), (30, 60), 1, pen, ink, paper) for d in STROKES]
    frames = [np.array(picture) for picture in pictures]
    for frame in frames:
        frame[20:23, 290:293] = ink
    assert list(model.predict(np.array(assert_as_in_python(compiled, frames)))) == list(STROKES)


@pytest.mark.parametrize("background", ["dark", "light"])
def test_marks_of_any_size_and_place_are_left_so(compiled, mnist, background):
    image = np.roll(mnist.test.images[0], -4, axis=1)
    preparation = replace(MNIST, centred=False, background=background)
    for result in compiled([image, 255 - image], preparation):
        assert np.array_equal(result, image if background == "dark" else 255 - image)


def test_blank_frames(compiled):
    rng = np.random.default_rng(0)
    paper = [camera_frame(np.zeros((9, 9), np.uint8), rng, noise=n % 12) for n in range(36)]
    flat = [np.full(shape, shade, np.uint8) for shape in [(1, 1), (60, 80)] for shade in (0, 255)]
    speck = np.pad(np.full((1, 1), 255, np.uint8), 40)
    no_size = [np.zeros((0, 5), np.uint8), np.tile(np.uint8([0, 255]), (2, 2**14))]
    assert all(image is None for image in compiled([*paper, *flat, speck, *no_size]))


def test_large_frames_do_not_overflow(compiled, model):
    large = np.array(drawing("4", (1500, 2000), (100, 100), 13, 200))
    long = np.zeros((9, 32767), np.uint8)
    long[4, 10_000:-5000] = 255
    images = assert_as_in_python(compiled, [large, long, long.T.copy()])
    assert model.predict(images[0]) == "4"
    assert images[1].any()


@pytest.mark.parametrize(
    "preparation",
    [
        MNIST,
        Preparation((8, 8), True, "dark", 8, 1.9, width=4.9),
        Preparation((24, 12), True, "light", 20, 2),
    ],
    ids=["mnist", "8x8", "light"],
)
@given(
    shape=st.tuples(st.integers(1, 70), st.integers(1, 70)),
    share=st.sampled_from([0.002, 0.02, 0.1, 0.5]),
    seed=st.integers(0, 999),
)
def test_any_frame_gives_what_python_does(compiled, preparation, shape, share, seed):
    rng = np.random.default_rng(seed)
    frame = (rng.integers(0, 256, shape) * (rng.random(shape) < share)).astype(np.uint8)
    assert_as_in_python(compiled, [frame, 255 - frame], preparation)


@pytest.mark.parametrize("background", ["dark", "light", "any"])
def test_other_pictures_keep_their_shading(compiled, background):
    preparation = Preparation((20, 30), False, background)
    thing = np.pad(np.random.default_rng(0).integers(90, 256, (5, 5), np.uint8), 2)
    wide = np.asarray(Image.fromarray(thing).resize((200, 100), Image.Resampling.BILINEAR))
    own = np.asarray(Image.fromarray(thing).resize((30, 20)))
    expected = Image.fromarray(wide).resize((30, 20 if background == "any" else 15), Image.BILINEAR)
    expected = np.asarray(expected, int)
    if background != "any":
        expected = np.pad(expected, ((2, 3), (0, 0)))
    if background == "light":
        own, expected = 255 - own, 255 - expected

    flat, long = np.full((50, 50), 99, np.uint8), np.tile(wide[50], (3, 163))
    images = compiled([wide, 255 - wide, own, flat, long], preparation)
    assert np.abs(images[0] - expected).max() <= 2
    assert np.abs(images[1] - (255 - expected if background == "any" else expected)).max() <= 2
    assert np.array_equal(images[2], own)
    assert images[3] is None
