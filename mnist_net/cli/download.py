"""mnist-download"""

from pathlib import Path

import click

from ..datasets.catalogue import CATALOGUE, DEFAULT_DATASET
from . import options
from .console import progress, say


@options.command("mnist-download")
@click.argument("name", type=click.Choice(list(CATALOGUE)), default=DEFAULT_DATASET)
@options.data_dir
@options.mirror
def main(name: str, data_dir: Path | None, mirrors: tuple[str, ...]) -> None:
    """Download a data set (MNIST unless named) and verify its checksums.

    Files that are already there and whole are kept.
    """
    from ..datasets.named import download_dataset

    say(f"{name} is complete and verified in {download_dataset(name, data_dir, mirrors, progress)}")
