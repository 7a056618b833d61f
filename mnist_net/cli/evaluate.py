"""mnist-eval"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from ..files import refuse_inputs
from ..training.metrics import Evaluation, score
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
    model, model_path = open_model(model_paths[0] if model_paths else None)
    if report:
        from ..outputs.report.page import report_output, write_report

        refuse_inputs(report, [model_path, *source.paths])
        report_output(report)
    chosen = source.to_score(model)
    if chosen is None:
        raise click.UsageError(f"{model_path} was trained on your own data. Give it with --data.")
    data, scored = chosen.data, chosen.description
    outputs = model.outputs(data.images)
    result = score(outputs, data.labels, model.classes)

    if report:
        write_report(report, model, model_path.name, data, scored, outputs, result)
    if as_json:
        document = asdict(result) | {"confusion": result.confusion.tolist()}
        say_json({"model": str(model_path), "data": data.source, "scored": scored, **document})
    else:
        low, high = result.accuracy_interval
        wrong = result.count - int(result.confusion.trace())
        say(f"Model     {model_path}")
        say(f"Data      {data.source}: {result.count:,} {scored}")
        say(f"Loss      {result.loss:.4f}")
        interval = f"95% interval {low:.2%} to {high:.2%}"
        say(f"Accuracy  {result.accuracy:.2%} ({interval}), {wrong:,} wrong")
        say(f"\n{_class_table(result)}\n")
        many = len(result.classes) > MOST_MATRIX_CLASSES
        say(_commonest_confusions(result) if many else _matrix(result))
    if report:
        notice(f"Wrote the report to {report}.")


def _class_table(result: Evaluation) -> str:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{share:.2%}"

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
