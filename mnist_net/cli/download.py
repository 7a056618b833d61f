"""mnist-download"""

from pathlib import Path

from ..data.named.load import download_dataset
from .console import progress, say


def run(name: str, data_dir: Path | None, mirrors: tuple[str, ...]) -> None:
    say(f"{name} is complete and verified in {download_dataset(name, data_dir, mirrors, progress)}")
