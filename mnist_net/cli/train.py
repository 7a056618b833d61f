"""mnist-train"""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from ..classifier import Classifier, evaluate
from ..data.named.catalogue import DEFAULT_DATA_DIR
from ..data.splits import Splits
from ..errors import Interrupted, NothingLearnedError
from ..files import MODELS_FOLDER, check_writable, refuse_inputs
from ..fitting import planning
from ..fitting.planning import Plan
from ..fitting.train import carry_out
from ..outputs.model_file import load, model_output, save, save_aside
from ..training.recipes import DEFAULT_PRESET, DEFAULT_SEED, check_settings
from .choices import DataChoice
from .console import notice, progress, say, say_json, shell_line, table
from .train_lines import describe, epoch_printer


def run(
    start: float,
    parent_path: Path | None,
    test_data: Path | None,
    out: Path | None,
    keep: bool,
    as_json: bool,
    quiet: bool,
    **options: Any,
) -> None:
    source = DataChoice.taken_from(options)
    if out:
        refuse_inputs(out, [*source.paths, test_data, parent_path])
        model_output(out)
    check_writable(out or MODELS_FOLDER / "model.npz")
    plan = _plan(source, parent_path, test_data, quiet, **options)
    tell = notice if as_json else say
    if not quiet:
        tell(describe(plan, inferred=options["handwriting"] is None))

    failure = None
    try:
        model = carry_out(plan, *(() if quiet else (epoch_printer(plan, tell), progress)))
    except NothingLearnedError as error:
        model, failure = error.model, error
    except Interrupted as stop:
        aside, done = save_aside(stop.model, out), len(stop.model.history)
        notice(f"Saved {aside}, as it stood after epoch {done} of {plan.recipe.epochs}.")
        words = ["mnist-train", "--from", str(aside), *_data_words(source)]
        for name, value in {"test-data": test_data, **options}.items():
            if name in ("test-data", "validation", "train_size") and value:
                words += [f"--{name.replace('_', '-')}", str(value)]
        notice(f"Go on: {shell_line([*words, '--epochs', str(max(1, plan.recipe.epochs - done))])}")
        raise

    path = save(model, out) if keep or not failure else None
    summary = _summary(model, plan, path, start)
    if as_json:
        say_json(summary)
    elif path:
        say(("" if quiet else "\n") + _outcome(summary))
        if not quiet:
            scoring = ["--data", str(test_data)] if test_data else _data_words(source)
            say(f"Next: {shell_line(['mnist-eval', str(path), *scoring])}")
    if seen := summary["test_trained_on"]:
        notice(f"{seen:,} of those images were trained on, so the figures are too good.")
    if failure and not keep:
        raise click.ClickException(f"{failure} No model was saved; --keep saves it anyway.")
    if failure:
        notice(str(failure))


def _plan(
    source: DataChoice,
    parent_path: Path | None,
    test_data: Path | None,
    quiet: bool,
    preset: str | None,
    seed: int | None,
    handwriting: bool | None,
    validation: int | None,
    train_size: int | None,
    no_basis: bool,
    no_distort: bool,
    **settings: Any,
) -> Plan:
    settings |= {"basis": 0 if no_basis else None, "distortion": 0 if no_distort else None}
    check_settings(settings)
    bar = None if quiet else progress

    def narrowed(data: Splits, seed: int) -> Splits:
        data = data.with_validation(validation, seed) if validation else data
        return data.with_train_size(train_size, seed) if train_size else data

    if parent_path is None:
        seed = DEFAULT_SEED if seed is None else seed
        data = narrowed(source.to_train(test_data, handwriting, seed, bar), seed)
        return planning.plan(data, preset or DEFAULT_PRESET, seed, **settings)

    parent = load(parent_path)
    if preset not in (None, parent.settings.get("preset")):
        raise click.UsageError("--from takes its settings from the model. Leave out --preset.")
    if handwriting not in (None, parent.preparation.handwriting):
        raise click.UsageError("--from cannot change whether the model reads handwriting.")
    seed = planning.seed_of(parent) if seed is None else seed  # so the same images are held out
    data = narrowed(source.to_adapt(parent, test_data, seed, bar), seed)
    return planning.plan_further(parent, data, seed, name=parent_path.name, **settings)


def _summary(model: Classifier, plan: Plan, path: Path | None, start: float) -> dict[str, Any]:
    data = plan.data
    result = evaluate(model, data.test)
    official = data.train.name and data.train.name == data.test.name
    seen = 0 if official else model.unseen_part(data.test).trained_on
    summary = {
        "model": path and str(path),
        "settings": model.settings | {"handwriting": data.preparation.handwriting},
        "train_size": len(data.train),
        "validation_size": len(data.validation or ()),
        "test_size": result.count,
        "test_trained_on": seen,
        "test_loss": result.loss,
        "test_accuracy": result.accuracy,
        "history": [asdict(epoch) for epoch in model.history],
    }
    if plan.parent:
        summary["before_and_after"] = [
            {
                "data": each.test.source,
                "count": len(each.test),
                "before": evaluate(plan.parent, each.test).accuracy,
                "after": (result if each is data else evaluate(model, each.test)).accuracy,
            }
            for each in (data, plan.replay)
            if each
        ]
    return summary | {"seconds": time.perf_counter() - start}


def _outcome(summary: dict[str, Any]) -> str:
    label = "Accuracy" if summary["test_trained_on"] else "Test accuracy"
    lines = [
        f"{label} {summary['test_accuracy']:.2%}, loss {summary['test_loss']:.4f}, "
        f"on {summary['test_size']:,} images"
    ]
    if compared := summary.get("before_and_after"):
        rows = [
            [row["data"], f"{row['count']:,}", f"{row['before']:.2%}", f"{row['after']:.2%}"]
            for row in compared
        ]
        lines = [table([["Held-out images of", "count", "before", "after"], *rows])]
    return "\n".join([*lines, f"Saved {summary['model']} after {summary['seconds']:.1f} s"])


def _data_words(source: DataChoice) -> list[str]:
    words = [word for path in source.data for word in ("--data", str(path))]
    if source.labels:
        words += ["--labels", str(source.labels)]
    if source.data_dir or source.mirrors:
        words += ["--data-dir", str(source.data_dir or DEFAULT_DATA_DIR)]
    return words
