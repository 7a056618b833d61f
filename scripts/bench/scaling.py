"""Every interface on 1, 1,000 and 600,000 images, and four trainings at once."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import mnist_net
from mnist_net.data.pixels import Pixels

from .loading import write_csv
from .measure import Run, command, print_table, process, seconds, train

COUNTS = (1, 1000, 600_000)
IN_PYTHON = "import sys, numpy, mnist_net; path = sys.argv[1]; "
ESTIMATOR = (
    "from mnist_net.estimator import TwoLayerClassifier; d = numpy.load(path); y = d['y']; "
    "X = d['x'].reshape(len(y), -1); TwoLayerClassifier('fast').fit(X, y).predict(X)"
)


def scaling(runs: int) -> None:
    data = mnist_net.load_dataset().train
    train("--out", "m.npz")
    for count in COUNTS:
        rows = np.arange(count) % len(data)
        images: Pixels = data.images[rows]
        images[:, 0, 0] = np.arange(count) // len(data)  # so that no two are the same image
        np.savez(f"{count}.npz", x=images, y=data.labels[rows])
        write_csv(f"{count}.csv", images, data.labels[rows])

    def python(code: str, count: int) -> Run:
        return process(sys.executable, "-c", IN_PYTHON + code, f"{count}.npz")

    training: dict[str, Callable[[int], Run]] = {
        "`mnist-train`, npz": lambda n: train("--data", f"{n}.npz"),
        "`mnist-train`, CSV": lambda n: train("--data", f"{n}.csv"),
        "`mnist_net.train`": partial(python, "mnist_net.train(mnist_net.load_data(path))"),
        '`TwoLayerClassifier("fast")`, fit and predict': partial(python, ESTIMATOR),
    }
    using: dict[str, Callable[[int], Run]] = {
        "`mnist-eval`": lambda n: command("eval", "m.npz", "--data", f"{n}.npz"),
        "`mnist-eval --report`": lambda n: command(
            "eval", "m.npz", "--data", f"{n}.npz", "--report", "r.html"
        ),
        "`mnist-predict --json`": lambda n: command(
            "predict", "--model", "m.npz", f"{n}.npz", "--json"
        ),
        "`mnist-predict --kaggle`, CSV": lambda n: command(
            "predict", "--model", "m.npz", f"{n}.csv", "--kaggle", "k.csv"
        ),
        "`mnist-export`, c-int8": lambda n: command(
            "export", "m.npz", "--data", f"{n}.npz", "--format", "c-int8", "--out", "c"
        ),
        "`mnist-export`, onnx": lambda n: command(
            "export", "m.npz", "--data", f"{n}.npz", "--format", "onnx", "--out", "m.onnx"
        ),
        "`Classifier.predict`": partial(
            python, "mnist_net.load('m.npz').predict(numpy.load(path)['x'])"
        ),
    }

    def cell(name: str, count: int) -> str:
        if name in training and count == 1:
            return "refused"
        run = (training | using)[name](count)
        return f"{run.seconds:.2f} s, {run.megabytes:.0f} MB"

    print_table(
        ["Images", *(f"{count:,}" for count in COUNTS)],
        ([name, *(cell(name, count) for count in COUNTS)] for name in training | using),
    )

    def together(job: Callable[[], Run], copies: int) -> str:
        with ThreadPoolExecutor(copies) as threads:
            rounds = ([threads.submit(job) for _ in range(copies)] for _ in range(min(runs, 3)))
            return f"{seconds([max(each.result() for each in started) for started in rounds]):.1f}"

    jobs = {
        f"`mnist-train --preset {p}`": partial(train, "--preset", p)
        for p in ("book", "fast", "standard")
    }
    jobs["`mnist_net.train`"] = partial(python, "mnist_net.train(mnist_net.load_dataset())", 0)
    print_table(
        ["Seconds", "Alone", "Four at once"],
        ([name, together(job, 1), together(job, 4)] for name, job in jobs.items()),
    )
