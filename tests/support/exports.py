"""Small models to export, compilers for the C, and frames to give it."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import mnist_net
from mnist_net.pictures.preparation import Preparation

STRICT = "-Wall -Wextra -Werror -pedantic -O1 -fsanitize=undefined -fno-sanitize-recover"
LANGUAGE = {"cc": "-std=c99", "c++": "-xc++"}


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"{missing} not on PATH")


needs_cc = needs("cc")


def cc(*args, compiler="cc", folder="c"):
    subprocess.run([compiler, LANGUAGE[compiler], *STRICT.split(), *args], cwd=folder, check=True)


def random_model(
    shape=(28, 28),
    hidden=6,
    activation="sigmoid",
    handwriting=True,
    background="dark",
    positive=False,
):
    """An untrained model of ten classes, whose weights depend only on its sizes."""
    net = mnist_net.TwoLayerNet(shape[0] * shape[1], hidden, 10, 0.3, activation, seed=0)
    if positive:
        net.params["W1"] += 3
    images = np.random.default_rng(0).integers(0, 256, (10, *shape), np.uint8)
    data = mnist_net.Dataset.from_arrays(images, range(10))
    usual = Preparation.like_mnist(shape)
    ink = (usual.box, usual.stroke) if handwriting else ()
    preparation = Preparation(shape, handwriting, background, *ink)
    model = mnist_net.Classifier.of(net, mnist_net.Splits.of(data, data), rejects=True)
    return replace(model, preparation=preparation)


def camera_frame(image, rng, size=(160, 120), noise=5):
    """An image of light ink, enlarged and placed anywhere, in either polarity and uneven light."""
    side = int(min(size) * rng.uniform(0.4, 1))
    canvas = Image.new("L", size)
    corner = tuple(int(rng.integers(length - side + 1)) for length in size)
    canvas.paste(Image.fromarray(image).resize((side, side), Image.Resampling.BILINEAR), corner)
    paper, ink = rng.permutation([rng.uniform(160, 240), rng.uniform(20, 70)])
    y, x = np.mgrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    light = 0.85 + rng.uniform(-0.1, 0.1) * x + rng.uniform(-0.1, 0.1) * y - 0.1 * (x**2 + y**2)
    shades = (paper + (ink - paper) * (np.asarray(canvas) / 255)) * light
    return rng.normal(shades, noise).clip(0, 255).astype(np.uint8)
