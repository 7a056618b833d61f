"""mnist-predict"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from ..classifier import Classifier
from ..data.pixels import Pixels
from ..files import refuse_inputs
from ..outputs.answers import Input, read_inputs
from ..outputs.submission import submission_output, write_submission
from .choices import open_model
from .console import notice, printable, progress, say, say_json_list, say_lines

Answer = dict[str, Any]
BLOCK = 4096
LINE = "{source}  {label}  {confidence:.1%}  (then {runner_up}, {runner_up_confidence:.1%})"


def run(
    paths: Sequence[Path],
    model_path: Path | None,
    one: bool,
    min_confidence: float,
    kaggle: Path | None,
    preview: Path | None,
    as_json: bool,
) -> None:
    model, model_path = open_model(model_path)
    if kaggle:
        refuse_inputs(kaggle, [model_path, *paths])
        submission_output(kaggle)
    if preview:
        from ..outputs.previews import write_previews

        refuse_inputs(preview, paths)

    inputs = read_inputs(paths, model.preparation, progress)
    failures = [each for each in inputs if each.images is None]
    if as_json:
        say_json_list(_answers(model, inputs))
    elif not kaggle:
        answers = (answer for answer in _answers(model, inputs) if answer["label"] is not None)
        say_lines(printable(LINE.format_map(answer)) for answer in answers)
    for each in failures:
        notice(printable(f"{each.path}: {each.error}"))
    if preview:
        write_previews(preview, _named_images(inputs))
        notice(f"Wrote the previews to {preview}.")
    if failures:
        skipped = " No submission was written, as its rows would be misnumbered." if kaggle else ""
        raise click.ClickException(
            f"{len(failures)} of {len(inputs)} inputs could not be used.{skipped}"
        )
    if kaggle:
        write_submission(kaggle, (answer["label"] for answer in _answers(model, inputs)))
        (notice if as_json else say)(f"Wrote the submission to {kaggle}.")
        if model.dataset == "mnist":
            notice("MNIST contains Kaggle's test images. For a fair score, train on its train.csv.")


def _answers(model: Classifier, inputs: list[Input]) -> Iterator[Answer]:
    # Pictures come one to a file, and are far quicker to label together.
    pictures = _guesses(
        model, [i.images[0] for i in inputs if i.is_picture and i.images is not None]
    )
    for each in inputs:
        if each.images is None:
            yield {"source": str(each.path), "label": None, "confidence": None, "error": each.error}
        elif each.is_picture:
            yield {"source": str(each.path), **next(pictures)}
        else:
            for row, guess in enumerate(_guesses(model, each.images), 1):
                yield {"source": f"{each.path}:{row}", **guess}


def _guesses(model: Classifier, images: Pixels | list[Pixels]) -> Iterator[Answer]:
    for start in range(0, len(images), BLOCK):
        y = model.outputs(np.asarray(images[start : start + BLOCK]))
        best = np.argsort(-y, axis=1, kind="stable")[:, :2]
        rows = zip(best.tolist(), np.take_along_axis(y, best, axis=1).tolist(), strict=True)
        for (first, second), (confidence, doubt) in rows:
            yield {
                "label": model.classes[first],
                "confidence": confidence,
                "runner_up": model.classes[second],
                "runner_up_confidence": doubt,
            }


def _named_images(inputs: list[Input]) -> Iterator[tuple[str, Any]]:
    for each in inputs:
        for row, image in enumerate(() if each.images is None else each.images, 1):
            yield each.path.stem if each.is_picture else f"{each.path.stem}-{row}", image
