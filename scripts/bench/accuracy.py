"""Test accuracy: what each technique buys, changed settings and clothes."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .measure import accuracy, print_table, process, seconds, train

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
LONGEST = {"preset": "best", "hidden": 6400, "members": 8, "epochs": 120, "weight_decay": 1.5e-5}
WITH_SETTINGS = """
import ast, json, sys
settings = ast.literal_eval(sys.argv[1])
import mnist_net
data = mnist_net.load_dataset()
data = data.of(data.train.take(slice(settings.pop("images", None))), data.test)
model = mnist_net.train(data, **settings)
print(json.dumps({"test_accuracy": mnist_net.evaluate(model, data).accuracy}))
"""


def techniques(runs: int) -> None:
    _variants(
        {
            "`standard`": {},
            "no basis (`--no-basis`)": {"basis": 0},
            "no warps, nothing generated (`--no-distort`)": {"distortion": 0},
            "nothing generated": {"forms": 0, "non_digits": 0},
            "one member": {"members": 1},
            "random first weights": {"init": "scaled"},
            "no focus": {"focus": 1},
            "constant rate": {"schedule": "constant"},
            "no momentum": {"momentum": 0},
            "`book`": {"preset": "book"},
        },
        runs,
    )


def changes(runs: int) -> None:
    tried: list[tuple[str, Any]] = [("hidden", n) for n in (16, 64, 2048)]
    tried += [("batch_size", 16), ("batch_size", 1024), ("epochs", 1), ("epochs", 40)]
    tried += [("activation", "relu"), ("images", 100), ("images", 2000)]
    _variants({f"{name.replace('_', ' ')} {value}": {name: value} for name, value in tried}, runs)


def longest(runs: int) -> None:
    """The most that five minutes buy."""
    _variants({str(LONGEST): LONGEST}, runs)


def fashion(runs: int) -> None:
    if not FASHION.exists():
        sys.exit(f"This section reads {FASHION}, from Debian's package dataset-fashion-mnist.")

    def row(preset: str) -> list[str]:
        done = [train("--data", FASHION, "--preset", preset, "--seed", s) for s in range(runs)]
        return [f"`{preset}`", accuracy(done), f"{seconds(done):.1f}"]

    print_table(["", "Test accuracy", "Seconds"], map(row, ["fast", "standard", "best"]))


def _variants(variants: Mapping[str, dict[str, Any]], runs: int) -> None:
    def row(name: str) -> list[str]:
        seeded = (variants[name] | {"seed": seed} for seed in range(runs))
        done = [process(sys.executable, "-c", WITH_SETTINGS, settings) for settings in seeded]
        return [name, accuracy(done), f"{seconds(done):.1f}"]

    print_table(["", "Test accuracy", "Seconds"], map(row, variants))
