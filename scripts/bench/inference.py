"""Prediction with the default model, from uint8 pixels to a class, in each runtime."""

import ctypes
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

import mnist_net
from mnist_net.data.pixels import Pixels
from mnist_net.training.inputs import as_inputs

from .measure import command, median_seconds, print_table, train

SINGLES = 2000
MANY = """
#include "model.h"
void predict_many(const uint8_t *pixels, int count, int *classes) {
    for (int i = 0; i < count; i++) classes[i] = model_predict(pixels + i * MODEL_PIXELS);
}
"""


def inference(runs: int) -> None:
    images = mnist_net.load_dataset().test.images
    train()
    model = mnist_net.load()
    command("export", "--format", "onnx", "--out", "model.onnx")
    session = onnxruntime.InferenceSession("model.onnx")
    runtimes: dict[str, Callable[[Pixels], Any]] = {
        "NumPy": model.predict,
        "onnxruntime": lambda x: session.run(None, {"pixels": as_inputs(x)})[0].argmax(axis=1),
        "C, float": _compiled("c"),
        "C, int8": _compiled("c-int8"),
    }

    def one_by_one(predict: Callable[[Pixels], Any]) -> None:
        for row in range(SINGLES):
            predict(images[row : row + 1])

    batch = median_seconds({name: partial(f, images) for name, f in runtimes.items()}, runs)
    single = median_seconds({name: partial(one_by_one, f) for name, f in runtimes.items()}, runs)
    print_table(
        ["", "10,000 at once, µs an image", "One at a time, µs"],
        (
            [name, f"{batch[name] / len(images) * 1e6:.1f}", f"{single[name] / SINGLES * 1e6:.1f}"]
            for name in runtimes
        ),
    )


def _compiled(kind: str) -> Callable[[Pixels], Any]:
    command("export", "--format", kind, "--out", kind)
    Path(kind, "many.c").write_text(MANY)
    compile_line = "cc -O3 -march=native -shared -fPIC model.c many.c -lm -o model.so"
    subprocess.run(compile_line.split(), cwd=kind, check=True)
    library = ctypes.CDLL(str(Path(kind, "model.so").resolve()))

    def predict(images: Pixels) -> Any:
        classes = np.empty(len(images), np.intc)
        library.predict_many(images.ctypes, len(images), classes.ctypes)
        return classes

    return predict
