"""Gathering what a report shows, and filling in its template."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...classifier import Classifier
from ...data.dataset import Dataset
from ...data.named.catalogue import CATALOGUE
from ...errors import needs_extra
from ...files import PathLike, checked_output, starts_with_mark, write_atomically
from ...pictures import MIN_CONFIDENCE
from .. import comparison, describing
from ..comparison import Result
from .charts import SERIES, inline_svg
from .pad import PAD_ACTIVATIONS, pad_data
from .thumbnails import image_url, weights_url

with needs_extra("report"):
    import jinja2

MARK = b'<meta name="generator" content="mnist-net">'
IMAGES_IN_CELL = 12
MOST_IMAGES = 12_000  # with many classes, cells show fewer each
MOST_MATRIX_CLASSES = 100  # past this, the commonest confusions are listed instead
LISTED_CONFUSIONS = 60
MISTAKES = 24
MOST_UNITS = 480
SAME_LOSS = 1e-3  # the last epoch's loss comes this close when it is on the images scored


def report_output(path: PathLike) -> Path:
    return checked_output(path, "report", starts_with_mark(MARK))


def write_report(path: PathLike, results: Sequence[Result]) -> None:
    """A page about one model, or one that compares several."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=describing.percent, grouped="{:,}".format)
    scored, curved = results[0].scored, [r for r in results if r.model.history]
    environment.globals.update(
        # Style and script are ours, and go in as they are, not as templates.
        asset=lambda file: (Path(__file__).parent / "assets" / file).read_text("utf-8"),
        chart=lambda measure: inline_svg([each.model for each in curved], measure),
        colours=len(SERIES),
        describing=describing,
        comparison=comparison,
        catalogue=CATALOGUE,
        min_confidence=MIN_CONFIDENCE,
        results=results,
        scored=scored,
        source=Path(scored.data.source).name,  # a mailed page should not give away folder names
        curved=curved,
        from_other_images=[each.name for each in curved if not _curve_is_on_scored(each)],
    )
    if len(results) == 1:
        page = environment.get_template("model.html").render(_details(results[0]))
    else:
        page = environment.get_template("comparison.html").render()
    write_atomically({report_output(path): page.encode(errors="replace")})


def _curve_is_on_scored(result: Result) -> bool:
    last = result.model.history[-1].held_out_loss
    return last is not None and math.isclose(last, result.evaluation.loss, rel_tol=SAME_LOSS)


def _details(result: Result) -> dict[str, Any]:
    model, data, figures = result.model, result.scored.data, result.evaluation
    commonest = figures.commonest_confusions(LISTED_CONFUSIONS)
    many = len(model.classes) > MOST_MATRIX_CLASSES
    wrong = np.flatnonzero(~result.right)
    surest = wrong[np.argsort(-result.confidence[wrong], kind="stable")].tolist()
    has_pad = model.preparation.handwriting and model.net.activation in PAD_ACTIVATIONS
    return {
        "result": result,
        "model": model,
        "figures": figures,
        "confusion": None if many else figures.confusion.tolist(),
        "commonest": commonest,
        "cell_images": _cell_images(data, result.said, commonest if many else None),
        "mistakes": [(row, image_url(data.images[row])) for row in surest[:MISTAKES]],
        "units": _units(model),
        "network": pad_data(model, data) if has_pad else None,
    }


def _cell_images(
    data: Dataset, said: NDArray[np.intp], listed: list[tuple[int, int, int]] | None
) -> dict[str, list[str]]:
    """For each "true,predicted" cell, its first few images."""
    K = len(data.classes)
    cells = data.labels * K + said
    order = np.argsort(cells, kind="stable")
    found, starts, counts = np.unique(cells[order], return_index=True, return_counts=True)
    if listed is not None:
        keep = np.isin(found, [row * K + column for row, column, _ in listed])
        found, starts, counts = found[keep], starts[keep], counts[keep]
    each = IMAGES_IN_CELL
    while each > 1 and np.minimum(counts, each).sum() > MOST_IMAGES:
        each -= 1
    return {
        f"{cell // K},{cell % K}": [image_url(data.images[row]) for row in order[start:][:shown]]
        for cell, start, shown in zip(found, starts, np.minimum(counts, each), strict=True)
    }


def _units(model: Classifier) -> list[tuple[int, str]]:
    """The hidden units with the largest outgoing weights first."""
    W1, W2 = model.net.params["W1"], model.net.params["W2"]
    strongest = np.argsort(-np.abs(W2).sum(axis=1), kind="stable")[:MOST_UNITS].tolist()
    return [(j, weights_url(W1[:, j].reshape(model.preparation.shape))) for j in strongest]
