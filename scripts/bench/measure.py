"""Clocks and tables."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from statistics import mean, median, stdev
from typing import Any, NamedTuple

# A child's peak memory starts from its parent's, so a small process in between takes the reading.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print(time.perf_counter() - start, peak, file=sys.stderr)
"""


class Run(NamedTuple):
    seconds: float  # the whole process
    megabytes: float  # peak resident memory
    output: str

    @property
    def result(self) -> Any:
        return json.loads(self.output)


def process(*command: object) -> Run:
    words = [sys.executable, "-S", "-c", WATCHER, *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stderr.split()[-2:])
    return Run(seconds, peak / 1e6, done.stdout)


def command(name: str, *args: object) -> Run:
    return process(Path(sys.executable).with_name(f"mnist-{name}"), *args)


def train(*args: object) -> Run:
    return command("train", "--json", "--quiet", *args)


def alternated(jobs: Mapping[str, Callable[[int], Run]], runs: int) -> dict[str, list[Run]]:
    """Every job with seed 0, then with seed 1, and so on, so that drift hits all alike."""
    rounds = [[job(seed) for job in jobs.values()] for seed in range(runs)]
    return dict(zip(jobs, map(list, zip(*rounds, strict=True)), strict=True))


def median_seconds(jobs: Mapping[str, Callable[[], object]], runs: int) -> dict[str, float]:
    """The same for calls in this process."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(runs):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: median(each) for name, each in times.items()}


def seconds(runs: Sequence[Run]) -> float:
    return median(run.seconds for run in runs)


def accuracy(runs: Sequence[Run]) -> str:
    return spread([run.result["test_accuracy"] for run in runs])


def spread(shares: Sequence[float]) -> str:
    """Mean and standard deviation, in percent."""
    return f"{mean(shares):.2%}" + (f" ± {100 * stdev(shares):.2f}" if len(shares) > 1 else "")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
