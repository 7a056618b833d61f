"""mnist-eval"""

import shutil
import textwrap
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from ..classifier import Classifier, Scored
from ..errors import DataError
from ..files import refuse_inputs
from ..outputs import comparison
from ..outputs.comparison import Result
from ..outputs.describing import percent, settings_in_use, weight_count
from ..pictures import MIN_CONFIDENCE
from ..training.metrics import Evaluation
from .choices import DataChoice, open_model
from .console import notice, printable, say, say_json, table

MOST_MATRIX_CLASSES = 26  # a wider matrix would wrap
LISTED_CONFUSIONS = 15


def run(
    model_paths: tuple[Path, ...],
    test_data: Path | None,
    report: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    source = DataChoice.taken_from(options)
    if test_data:
        source = replace(source, data=(test_data,), labels=None)
    models, paths = zip(*map(open_model, model_paths or [None]), strict=True)
    if report:
        from ..outputs.report.page import report_output, write_report

        refuse_inputs(report, [*paths, *source.paths])
        report_output(report)

    def images_for(model: Classifier) -> Scored:
        if not (source.data or source.dataset) and len({each.dataset for each in models}) > 1:
            raise DataError(
                "The models were trained on different data. "
                "Choose the images to compare them on with --data or --dataset."
            )
        if chosen := source.to_score(model):
            return chosen
        raise click.UsageError(f"{paths[0]} was trained on your own data. Give it with --data.")

    if len(models) == 1:
        results = [Result.of(paths[0].name, models[0], images_for(models[0]))]
    else:
        results = comparison.on_same_images(_short_names(paths), models, images_for)
    if report:
        write_report(report, results)
    if as_json:
        documents = list(map(_document, paths, results, comparison.p_values(results)))
        say_json(documents if len(documents) > 1 else documents[0])
    elif len(results) == 1:
        _say_result(paths[0], results[0])
    else:
        _say_comparison(results)
    if report:
        notice(f"Wrote the report to {report}.")


def _short_names(paths: tuple[Path, ...]) -> list[str]:
    """As little of each path's end as tells them apart."""
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    return [str(Path(*path.parts[-depth:])) for path in paths]


def _document(path: Path, result: Result, p_value: float | None) -> dict[str, Any]:
    return {
        "model": str(path),
        "data": result.scored.data.source,
        "scored": result.scored.description,
        **asdict(result.evaluation),
        "confusion": result.evaluation.confusion.tolist(),
        "thresholds": [asdict(each) for each in result.thresholds],
        "settings": result.model.settings,
        "weights": weight_count(result.model),
        "p_value": p_value,
    }


def _say_result(path: Path, result: Result) -> None:
    figures, scored = result.evaluation, result.scored
    settings = (f"{name} {value}" for name, value in settings_in_use(result.model).items())
    # No-break spaces keep each setting on one line.
    joined = ", ".join(printable(each).replace(" ", "\xa0") for each in settings)
    interval = "95% interval {:.2%} to {:.2%}".format(*figures.accuracy_interval)
    say(f"Model     {path}")
    say(_wrapped(f"Settings  {joined}", indent=10).replace("\xa0", " "))
    say(f"Data      {scored.data.source}: {figures.count:,} {scored.description}")
    say(f"Loss      {figures.loss:.4f}")
    say(f"Accuracy  {figures.accuracy:.2%} ({interval}), {figures.wrong:,} wrong")
    say(f"\n{_threshold_table(result)}\n\n{_class_table(figures)}\n")
    many = len(figures.classes) > MOST_MATRIX_CLASSES
    say(_commonest_confusions(figures) if many else _matrix(figures))


def _say_comparison(results: list[Result]) -> None:
    """A line for each model if that fits the terminal, and otherwise a column for each."""
    scored = results[0].scored
    say(f"Data  {scored.data.source}: {len(scored.data):,} {scored.description}\n")
    rows = comparison.figure_rows(results) + comparison.setting_rows(results)
    heads, *columns = zip(*(map(printable, row) for row in rows), strict=True)
    tables = [table([heads, *columns])]
    at_once = len(columns)
    while at_once and max(map(len, "\n".join(tables).splitlines())) > _width():
        groups = (columns[start : start + at_once] for start in range(0, len(columns), at_once))
        tables = [table(list(zip(heads, *group, strict=True))) for group in groups]
        at_once -= 1
    say("\n\n".join([*tables, _wrapped(comparison.VERDICT_NOTE)]))


def _width() -> int:
    return shutil.get_terminal_size().columns


def _wrapped(text: str, indent: int = 0) -> str:
    return textwrap.fill(text, _width(), subsequent_indent=" " * indent, break_on_hyphens=False)


def _threshold_table(result: Result) -> str:
    rows = [
        [
            f"at least {each.min_confidence:g}",
            f"{each.count:,}",
            percent(each.count / result.evaluation.count),
            percent(each.accuracy),
            "what mnist-predict calls sure" if each.min_confidence == MIN_CONFIDENCE else "",
        ]
        for each in result.thresholds
    ]
    return table([["confidence", "images", "kept", "accuracy", ""], *rows])


def _class_table(result: Evaluation) -> str:
    rows = [
        [printable(each.label), f"{each.count:,}", percent(each.precision), percent(each.recall)]
        for each in result.per_class
    ]
    return table([["class", "images", "precision", "recall"], *rows])


def _matrix(result: Evaluation) -> str:
    names = heads = [printable(name) for name in result.classes]
    if max(map(len, names)) > 4:  # long names are numbered, and only the numbers head columns
        heads = [f"[{index}]" for index in range(len(names))]
        names = [f"{head} {name}" for head, name in zip(heads, names, strict=True)]
    rows = [
        [name, *(str(count or ".") for count in counts)]
        for name, counts in zip(names, result.confusion.tolist(), strict=True)
    ]
    return "Confusion matrix (rows are true, columns predicted)\n" + table([["", *heads], *rows])


def _commonest_confusions(result: Evaluation) -> str:
    rows = [
        [printable(result.classes[true]), printable(result.classes[said]), str(count)]
        for true, said, count in result.commonest_confusions(LISTED_CONFUSIONS)
    ]
    return "Commonest confusions (--json has the whole matrix)\n" + table(
        [["true", "predicted", "images"], *rows], left=(0, 1)
    )
