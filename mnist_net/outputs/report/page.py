"""Gathering what the report shows, and filling in its template."""

import base64
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ...classifier import Classifier
from ...data.dataset import Dataset
from ...data.named.catalogue import CATALOGUE
from ...errors import needs_extra
from ...files import PathLike, checked_output, starts_with_mark, write_atomically
from ...functions import Floats
from ...training.metrics import Evaluation
from .charts import inline_svg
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
PAD_EXAMPLES = 20


def report_output(path: PathLike) -> Path:
    return checked_output(path, "report", starts_with_mark(MARK))


def write_report(
    path: PathLike,
    model: Classifier,
    name: str,
    data: Dataset,
    scored: str,
    outputs: Floats,
    result: Evaluation,
) -> None:
    """`outputs` and `result` are the model's on `data`, and `scored` says what those images are."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda share: (
        "\N{EN DASH}" if share is None else f"{share:.2%}"
    )
    environment.filters["grouped"] = "{:,}".format
    # Style and script are ours, and go in as they are, not as templates.
    assets = Path(__file__).parent / "assets"
    environment.globals["asset"] = lambda file: (assets / file).read_text("utf-8")

    many = len(model.classes) > MOST_MATRIX_CLASSES
    listed = result.commonest_confusions(LISTED_CONFUSIONS) if many else None
    page = environment.get_template("page.html").render(
        name=name,
        source=Path(data.source).name,  # a mailed page should not give away folder names
        credit=CATALOGUE[data.name].credit if data.name else None,
        scored=scored,
        model=model,
        result=result,
        confusion=None if many else result.confusion.tolist(),
        listed=listed,
        wrong=result.count - int(result.confusion.trace()),
        weight_count=sum(array.size for array in model.net.params.values()),
        loss_chart=inline_svg([model], "loss"),
        accuracy_chart=inline_svg([model], "accuracy"),
        mistakes=_mistakes(data, outputs),
        units=_units(model),
        cells={"classes": model.classes, "images": _cell_images(data, outputs, listed)},
        network=_network(model, data) if model.preparation.handwriting else None,
    )
    write_atomically({report_output(path): page.encode(errors="replace")})


def _mistakes(data: Dataset, outputs: Floats) -> list[dict[str, Any]]:
    said, confidence = outputs.argmax(axis=1), outputs.max(axis=1)
    wrong = np.flatnonzero(said != data.labels)
    return [
        {
            "url": image_url(data.images[row]),
            "true": data.classes[data.labels[row]],
            "said": data.classes[said[row]],
            "confidence": float(confidence[row]),
        }
        for row in wrong[np.argsort(-confidence[wrong], kind="stable")[:MISTAKES]]
    ]


def _cell_images(
    data: Dataset, outputs: Floats, listed: list[tuple[int, int, int]] | None
) -> dict[str, list[str]]:
    """For each "true,predicted" cell, its first few images."""
    K = len(data.classes)
    cells = data.labels * K + outputs.argmax(axis=1)
    order = np.argsort(cells, kind="stable")
    found, starts, counts = np.unique(cells[order], return_index=True, return_counts=True)
    if listed is not None:
        keep = np.isin(found, [true * K + said for true, said, _ in listed])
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


def _network(model: Classifier, data: Dataset) -> dict[str, Any]:
    """What the pad needs to run the model: exact weights, and a few images to try."""

    def encoded(array: Any) -> str:
        return base64.b64encode(array.tobytes()).decode()

    rows = np.random.default_rng(0).permutation(len(data))[:PAD_EXAMPLES]
    return {
        **asdict(model.preparation),
        "activation": model.net.activation,
        "classes": model.classes,
        "params": {name: encoded(array.astype("<f4")) for name, array in model.net.params.items()},
        "examples": [encoded(image) for image in data.images[rows]],
    }
