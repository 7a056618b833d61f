"""Measure mnist-net, and print the tables of docs/benchmarks.md. Run it on a quiet machine."""

import os
import platform
import tempfile
from pathlib import Path

import click
import threadpoolctl

from bench import accuracy, inference, loading, peers, reading, scaling

SECTIONS = {
    "race": peers.race,
    "epochs": peers.same_work,
    "estimator": peers.estimator,
    "loading": loading.loading,
    "inference": inference.inference,
    "scaling": scaling.scaling,
    "techniques": accuracy.techniques,
    "changes": accuracy.changes,
    "fashion": accuracy.fashion,
    "photos": reading.photos,
}
USUAL = ("race", "epochs", "estimator", "loading", "inference")


@click.command(help=f"{__doc__}\n\nWith no section named, it runs: {', '.join(USUAL)}.")
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--runs", default=5, show_default=True, help="Runs, and seeds, for each figure.")
def main(sections: tuple[str, ...], runs: int) -> None:
    libraries = (
        f"{each['internal_api']} {each['version']} ({each.get('architecture')} kernels)"
        for each in threadpoolctl.threadpool_info()
        if each["user_api"] == "blas" and "numpy" in each["filepath"]
    )
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}", end=""
    )
    print(f", NumPy on {next(libraries, 'an unknown BLAS')}")
    home = Path.cwd()
    for name in sections or USUAL:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            print(f"\n## {name}\n", flush=True)
            SECTIONS[name](runs)
            os.chdir(home)


if __name__ == "__main__":
    main()
