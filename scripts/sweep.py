"""Search over settings and seeds, scoring on validation images. The test set is never used.

\b
    python scripts/sweep.py --preset fast --set hidden=128,256 --set lr=2,4 --seeds 3
    python scripts/sweep.py --set epochs=10,20 --scheduler tcp://HOST:8786

Runs go to local processes, or to a Dask cluster whose workers have mnist-net installed.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from typing import Any

import click
import numpy as np

import mnist_net
from mnist_net.cli import commands
from mnist_net.cli.choices import DataChoice
from mnist_net.cli.console import say, say_json, table
from mnist_net.data.named.catalogue import DEFAULT_DATASET
from mnist_net.errors import NothingLearnedError, TrainingError, needs_extra
from mnist_net.training.recipes import DEFAULT_PRESET, PRESETS, check_settings

SETTINGS = ("hidden", "activation", "epochs", "batch_size", "lr", "momentum", "weight_decay")
VALIDATION_SHARE = 1 / 6


def validation_accuracy(
    data: mnist_net.Splits, preset: str, seed: int, settings: dict[str, Any]
) -> float:
    try:
        model = mnist_net.train(data, preset, seed=seed, **settings)
    except NothingLearnedError as error:
        model = error.model
    except TrainingError:
        return 0.0
    return model.history[-1].held_out_accuracy or 0.0


def sweep(
    data: mnist_net.Splits, preset: str, grid: dict[str, list[Any]], seeds: int
) -> list[dict[str, Any]]:
    """Each combination's validation accuracy for every seed, best first. Diverged runs score 0."""
    with needs_extra("sklearn"):
        from joblib import Parallel, delayed
    combinations = list(product(*grid.values()))
    runs = (
        delayed(validation_accuracy)(data, preset, seed, dict(zip(grid, values, strict=True)))
        for values in combinations
        for seed in range(seeds)
    )
    results = np.reshape(Parallel()(runs), (len(combinations), seeds)).tolist()
    scores = dict(zip(combinations, results, strict=True))
    rows: list[dict[str, Any]] = [
        {
            "settings": dict(zip(grid, values, strict=True)),
            "mean": float(np.mean(accuracies)),
            "spread": float(np.std(accuracies, ddof=1)) if seeds > 1 else None,
            "accuracies": accuracies,
        }
        for values, accuracies in scores.items()
    ]
    return sorted(rows, key=lambda row: -row["mean"])


@contextmanager
def workers(scheduler: str | None, jobs: int) -> Iterator[None]:
    """Send joblib's work to a Dask cluster, or to local processes with one BLAS thread each."""
    with needs_extra("cluster" if scheduler else "sklearn"):
        from joblib import parallel_config

        if scheduler:
            from distributed import Client
    if scheduler:
        client: Any = Client
        with client(scheduler, timeout=10), parallel_config("dask", n_jobs=-1):
            yield
    else:
        with parallel_config("loky", n_jobs=jobs, inner_max_num_threads=1):
            yield


def parse_grid(texts: tuple[str, ...]) -> dict[str, list[Any]]:
    grid = {}
    for text in texts:
        name, _, values = text.partition("=")
        name = name.replace("-", "_")
        if name not in SETTINGS or not values:
            raise click.UsageError(f"--set takes NAME=A,B,... with a name from {SETTINGS}.")
        grid[name] = list(dict.fromkeys(map(_value, values.split(","))))
        for value in grid[name]:
            check_settings({name: value})
    return grid


def _value(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


@commands.command("sweep.py")
@click.option("--preset", type=click.Choice(list(PRESETS)), default=DEFAULT_PRESET)
@commands.data_options(default=DEFAULT_DATASET)
@click.option("--set", "texts", multiple=True, metavar="NAME=A,B", help="Values to try.")
@click.option("--seeds", type=click.IntRange(1), default=3, help="Runs of each.  [default: 3]")
@click.option("--validation", type=int, metavar="N", help="Images to score on.  [default: a sixth]")
@click.option("--jobs", type=click.IntRange(1), help="Local processes.  [default: one a core]")
@click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to run on instead.")
@commands.as_json
def main(
    preset: str,
    texts: tuple[str, ...],
    seeds: int,
    validation: int | None,
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    grid = parse_grid(texts)
    data = DataChoice.taken_from(options).to_train()
    data = data.with_validation(validation or max(1, int(len(data.train) * VALIDATION_SHARE)))
    with workers(scheduler, jobs or -1):
        rows = sweep(data, preset, grid, seeds)
    if as_json:
        say_json(rows)
        return
    lines = [
        [
            *map(str, row["settings"].values()),
            f"{row['mean']:.2%}",
            "-" if row["spread"] is None else f"{row['spread']:.2%}",
        ]
        for row in rows
    ]
    say(table([[*grid, "validation accuracy", "spread"], *lines], left=()))


main.help = __doc__

if __name__ == "__main__":
    main()
