"""mnist-export"""

from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from ..classifier import Classifier
from ..data.pixels import Pixels
from ..files import refuse_inputs
from ..outputs.export.c_source import check_name, float_source, integer_source, write_c
from ..outputs.export.quantize import IntegerNet, quantize
from .choices import DataChoice, open_model
from .console import notice, say, say_json

EXAMPLES = 1  # real images in the self-test; more would not fit beside a model on a small chip


class Exported(NamedTuple):
    files: list[Path]
    flash: int
    ram: int


def run(
    model_path: Path | None, kind: str, out: Path, name: str, as_json: bool, **options: Any
) -> None:
    source = DataChoice.taken_from(options)
    check_name(name)
    if kind == "onnx" and name != "model":
        raise click.UsageError("--name is for the C formats.")
    model, model_path = open_model(model_path)
    refuse_inputs(out, [model_path, *source.paths])
    integers = quantize(model.net) if kind == "c-int8" else None
    chosen = source.to_score(model)
    data, scored = (chosen.data, chosen.description) if chosen else (None, "")
    accuracy = original = None
    if data:
        accuracy = original = float(np.mean(model.outputs(data.images).argmax(1) == data.labels))
        if integers:  # the other formats have the model's own arithmetic
            accuracy = float(np.mean(integers.predict(data.images) == data.labels))
    examples = data.images[:EXAMPLES] if data else np.empty((0, *model.preparation.shape), np.uint8)
    done = _onnx(model, out) if kind == "onnx" else _c(model, integers, examples, out, name)

    if not data:
        notice(f"Accuracy was not measured: give --data, as {model_path} has no named data set.")
    elif data.from_pictures:
        own = "which ONNX lacks" if kind == "onnx" else f"not by the simpler {name}_prepare"
        notice(f"The pictures were prepared by mnist-net, {own}, so a device may score lower.")
    if as_json:
        sizes = {"flash_bytes": done.flash, "ram_bytes": done.ram}
        scores = {"count": len(data or ()), "accuracy": accuracy, "model_accuracy": original}
        scores["prepared_in_python"] = bool(data and data.from_pictures)
        say_json({"format": kind, "files": list(map(str, done.files)), **sizes, **scores})
        return
    say(f"Wrote     {', '.join(map(str, done.files))}")
    say(f"Flash     {done.flash:,} bytes of constants, plus the code")
    stack = "" if kind == "onnx" else ", with the labels and the stack"
    say(f"RAM       {done.ram:,} bytes for one image and its layers{stack}")
    if data:
        scored += " as mnist-net prepares them" if data.from_pictures else ""
        by = "integer arithmetic" if integers else "float32 weights"
        say(f"Accuracy  {accuracy:.2%} on {len(data):,} {scored}, by the same {by} in Python")
    if data and integers:
        say(f"Original  {original:.2%}")
    if kind != "onnx":
        sources = " ".join(path.name for path in done.files[1:])
        say(f"Check it  in {out}: cc -O2 {sources} -lm -o selftest && ./selftest")


def _onnx(model: Classifier, out: Path) -> Exported:
    from ..outputs.export.onnx_graph import build_onnx, write_onnx

    proto = build_onnx(model)
    write_onnx(proto, out)
    ram = 4 * (len(model.net.params["W1"]) + sum(model.net.params["W2"].shape))
    return Exported([out], proto.ByteSize(), ram)


def _c(model: Classifier, net: IntegerNet | None, images: Pixels, out: Path, name: str) -> Exported:
    source = integer_source(model, net, images, name) if net else float_source(model, images, name)
    write_c(source, out)
    return Exported([out / file for file in source.texts], source.flash, source.ram)
