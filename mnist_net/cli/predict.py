"""mnist-predict"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..classifier import Classifier
from ..data.dataset import Dataset
from ..files import refuse_inputs
from ..outputs.answers import Answer, Input, read_inputs, row_answers
from ..outputs.submission import submission_output, write_submission
from .choices import open_model
from .console import notice, printable, progress, say, say_json_list, say_lines

KEYS = ("label", "confidence", "sure")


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

    inputs = read_inputs(model, paths, one, min_confidence, progress)
    answers = partial(_answers, model, inputs, min_confidence)
    if as_json:
        say_json_list(_as_json(*each) for each in answers())
    elif not kaggle:
        say_lines(_as_line(source, answer) for source, answer, _ in answers() if not answer.error)
    failures = [(path, a.error) for path, a, _ in inputs if isinstance(a, Answer) and a.error]
    for path, error in failures:
        notice(printable(f"{path}: {error}"))
    if preview:
        write_previews(preview, inputs)
        notice(f"Wrote the previews to {preview}.")
    if failures:
        skipped = " No submission was written, as its rows would be misnumbered." if kaggle else ""
        raise click.ClickException(
            f"{len(failures)} of {len(inputs)} inputs could not be used.{skipped}"
        )
    if kaggle:
        labels = (str(answer.label) for _, answer, _ in answers())
        write_submission(kaggle, zip(_ids(inputs), labels, strict=True))
        (notice if as_json else say)(f"Wrote the submission to {kaggle}.")
        if model.dataset == "mnist":
            notice("MNIST contains Kaggle's test images. For a fair score, train on its train.csv.")


def _answers(
    model: Classifier, inputs: list[Input], min_confidence: float
) -> Iterator[tuple[str, Answer, bool]]:
    """Each answer with its source, and whether that is a picture."""
    for path, content, is_picture in inputs:
        if isinstance(content, Dataset):
            for row, answer in enumerate(row_answers(model, content.images, min_confidence), 1):
                yield f"{path}:{row}", answer, False
        else:
            yield str(path), content, is_picture


def _ids(inputs: list[Input]) -> Iterator[str]:
    """A file's own ids if it has them, and otherwise each answer's place, from 1."""
    count = 0
    for _, content, _ in inputs:
        rows, own = (len(content), content.ids) if isinstance(content, Dataset) else (1, None)
        yield from own or map(str, range(count + 1, count + rows + 1))
        count += rows


def _as_json(source: str, answer: Answer, is_picture: bool) -> dict[str, Any]:
    item = {"source": source, **{key: getattr(answer, key) for key in KEYS}}
    if answer.error:
        item["error"] = answer.error
    else:
        item |= {"runner_up": answer.runner_up, "runner_up_confidence": answer.runner_up_confidence}
    if is_picture:
        item["digits"] = [{key: getattr(d, key) for key in (*KEYS, "box")} for d in answer.digits]
    return item


def _as_line(source: str, answer: Answer) -> str:
    """One line for each answer, but a page's own lines follow it, indented."""
    first, *rest = lines = str(answer.label).split("\n") if answer.digits[1:] else [answer.label]
    words = [source, f"{len(lines)} lines" if rest else first, f"{answer.confidence:.1%}"]
    if not rest:
        words.append(f"(then {answer.runner_up}, {answer.runner_up_confidence:.1%})")
    if not answer.sure:
        words.append("unsure")
    heading = printable("  ".join(map(str, words)))
    return "\n    ".join([heading, *map(str, lines)]) if rest else heading
