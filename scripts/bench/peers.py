"""Side by side with JAX, PyTorch and scikit-learn."""

import warnings
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import numpy as np

import mnist_net
from mnist_net.data.named.archives import PACKAGED_MNIST
from mnist_net.training.inputs import as_inputs

from .measure import (
    Run,
    alternated,
    median_seconds,
    print_table,
    process,
    spread,
    train,
)

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = {"JAX": "with_jax.py", "PyTorch": "with_torch.py", "scikit-learn": "with_sklearn.py"}
# The quickest recipes found that average 98%: hidden units, batch size, epochs, rate.
RECIPES = {
    "JAX": (128, 128, 3, 0.1),
    "PyTorch": (256, 128, 3, 0.1),
    "scikit-learn": (256, 200, 20, 0.001),
}
SIZES = ((50, 100), (100, 32), (256, 128), (800, 128))  # hidden units, batch size
WARM_EPOCHS = 3


def same_work(runs: int) -> None:
    """Seconds for a warm epoch of plain SGD on all 784 inputs."""
    times: dict[str, list[float]] = {name: [] for name in ("mnist-net", *SCRIPTS)}
    for hidden, batch_size in SIZES:
        flags = sizes(hidden, batch_size, 1 + WARM_EPOCHS, 0.1)
        jobs = {"mnist-net": partial(ours, ["--preset", "book", *flags])}
        jobs |= {name: partial(peer, name, ["--plain", *flags]) for name in SCRIPTS}
        for name, done in alternated(jobs, runs).items():
            times[name].append(median(s for run in done for s in epoch_seconds(run)[1:]))

    square = np.ones((2048, 2048), np.float32)
    flops = 2 * 2048**3 / median_seconds({"product": lambda: square @ square}, 15)["product"]
    limit = [60_000 * hidden * (4 * 784 + 6 * 10) / flops for hidden, _ in SIZES]
    times[f"Matrix-product limit ({flops / 1e9:.0f} GFLOP/s)"] = limit
    own = geometric_mean(times["mnist-net"])
    print_table(
        ["Hidden, batch", *(f"{h}, {b}" for h, b in SIZES), "Geometric mean", "Over mnist-net"],
        (
            [
                name,
                *(f"{t:.3f}" for t in [*row, geometric_mean(row)]),
                f"{geometric_mean(row) / own:.2f}",
            ]
            for name, row in times.items()
        ),
    )


def estimator(runs: int) -> None:
    """`fit` on pixels / 255, already in memory."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    from mnist_net.estimator import TwoLayerClassifier

    warnings.simplefilter("ignore", ConvergenceWarning)
    data = mnist_net.load_dataset()
    X, X_test = as_inputs(data.train.images), as_inputs(data.test.images)
    hidden, batch_size, epochs, rate = RECIPES["scikit-learn"]
    makers: dict[str, Any] = {
        "MLPClassifier, defaults": MLPClassifier,
        "MLPClassifier, tuned": partial(
            MLPClassifier,
            (hidden,),
            batch_size=batch_size,
            max_iter=epochs,
            learning_rate_init=rate,
        ),
        "TwoLayerClassifier, defaults": TwoLayerClassifier,
        'TwoLayerClassifier("fast")': partial(TwoLayerClassifier, "fast"),
        'TwoLayerClassifier("fast", handwriting_shape=(28, 28))': partial(
            TwoLayerClassifier, "fast", handwriting_shape=(28, 28)
        ),
    }
    fitted: dict[str, list[Any]] = {name: [] for name in makers}

    def fit(name: str) -> None:
        fitted[name].append(makers[name](random_state=len(fitted[name])).fit(X, data.train.labels))

    times = median_seconds({name: partial(fit, name) for name in makers}, runs)
    print_table(
        ["", "Test accuracy", "Seconds to fit"],
        (
            [
                name,
                spread([net.score(X_test, data.test.labels) for net in nets]),
                f"{times[name]:.2f}",
            ]
            for name, nets in fitted.items()
        ),
    )


def sizes(hidden: int, batch_size: int, epochs: int, rate: float) -> list[object]:
    return ["--hidden", hidden, "--batch-size", batch_size, "--epochs", epochs, "--lr", rate]


def peer(name: str, flags: list[object], seed: int) -> Run:
    python, script = (
        ROOT / ".venv-peers/bin/python",
        ROOT / "scripts/peers" / (SCRIPTS | {"CNN": "with_cnn.py"})[name],
    )
    return process(python, script, PACKAGED_MNIST, *flags, "--seed", seed)


def ours(flags: list[object], seed: int) -> Run:
    return train(*flags, "--seed", seed)


def epoch_seconds(run: Run) -> list[float]:
    return [epoch["seconds"] for epoch in run.result["history"]]
