"""Self-contained HTML pages about models, and their charts. These need the `report` extra."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...classifier import Classifier

if TYPE_CHECKING:
    from .charts import Chart


def plot_curves(*models: Classifier, labels: Sequence[str] | None = None) -> "Chart":
    """Loss and accuracy by epoch, as a matplotlib figure that a notebook shows as it is.

    Each model is labelled with the settings that differ, unless `labels` are given.

        plot_curves(slow, quick).savefig("rates.png")
    """
    from .charts import both_curves

    return both_curves(models, labels)
