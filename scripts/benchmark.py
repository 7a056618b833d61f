"""Measure mnist-net, and print the tables of docs/benchmarks.md. Run it on a quiet machine."""

import os
import platform
import tempfile
from pathlib import Path

import click
import threadpoolctl

from bench import accuracy, inference, loading, peers, race, reading, scaling

SECTIONS = {
    "race": race.race,
    "epochs": peers.same_work,
    "estimator": peers.estimator,
    "loading": loading.loading,
    "inference": inference.inference,
    "scaling": scaling.scaling,
    "techniques": accuracy.techniques,
    "changes": accuracy.changes,
    "fashion": accuracy.fashion,
    "photos": reading.photos,
    "reading-speed": reading.speed,
    "longest": accuracy.longest,
}
USUAL = ("race", "epochs", "estimator", "loading", "inference")


@click.command(help=f"{__doc__}\n\nWith no section named, it runs: {', '.join(USUAL)}.")
@click.argument("sections", nargs=-1, type=click.Choice(list(SECTIONS)))
@click.option("--runs", default=5, show_default=True, help="Runs, and seeds, for each figure.")
@click.option(
    "--pictures",
    multiple=True,
    type=click.Path(exists=True, path_type=Path, resolve_path=True),
    help="Also score this labelled folder, or CSV of pictures and texts. May be repeated.",
)
def main(sections: tuple[str, ...], runs: int, pictures: tuple[Path, ...]) -> None:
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
    jobs = {name: SECTIONS[name] for name in sections or (() if pictures else USUAL)}
    if pictures:
        jobs["pictures"] = lambda runs: reading.labelled(runs, pictures)
    for name, job in jobs.items():
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            print(f"\n## {name}\n", flush=True)
            job(runs)
            os.chdir(home)


if __name__ == "__main__":
    main()
