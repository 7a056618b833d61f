"""mnist-export"""

from pathlib import Path
from typing import Any, NamedTuple

from ..classifier import Classifier
from ..data.pixels import Pixels
from ..files import refuse_inputs
from ..outputs.export.c_source import float_source, integer_source, write_c
from ..outputs.export.quantize import quantize
from ..training.metrics import probabilities
from .choices import DataChoice, open_model
from .console import notice, say, say_json


class Exported(NamedTuple):
    files: list[Path]
    flash: int
    ram: int
    predictions: Any  # class indices, if there were images
    measured_by: str


def run(
    model_path: Path | None, kind: str, out: Path, name: str, as_json: bool, **options: Any
) -> None:
    source = DataChoice.taken_from(options)
    model, model_path = open_model(model_path)
    refuse_inputs(out, [model_path, *source.paths])
    chosen = source.to_score(model)
    data, scored = (chosen.data, chosen.description) if chosen else (None, "")
    images = data.images if data else None
    done = _onnx(model, images, out) if kind == "onnx" else _c(model, images, out, kind == "c-int8")

    accuracy = original = None
    if data:
        accuracy = float((done.predictions == data.labels).mean())
        original = float((model.outputs(data.images).argmax(axis=1) == data.labels).mean())
    else:
        notice(f"Accuracy was not measured: give --data, as {model_path} has no named data set.")
    if as_json:
        sizes = {"flash_bytes": done.flash, "ram_bytes": done.ram}
        scores = {"count": len(data or ()), "accuracy": accuracy, "model_accuracy": original}
        say_json({"format": kind, "files": list(map(str, done.files)), **sizes, **scores})
        return
    say(f"Wrote     {', '.join(map(str, done.files))}")
    say(f"Flash     {done.flash:,} bytes of constants, plus the code")
    say(f"RAM       {done.ram:,} bytes for one image and its layers")
    if data:
        say(f"Accuracy  {accuracy:.2%} on {len(data):,} {scored}, by {done.measured_by}")
        say(f"Original  {original:.2%}")
    if kind != "onnx":
        say(f"Check it  in {out}: cc -O2 model.c selftest.c -lm -o selftest && ./selftest")


def _onnx(model: Classifier, images: Pixels | None, out: Path) -> Exported:
    from ..outputs.export.onnx_graph import build_onnx, predict_onnx, write_onnx

    proto = build_onnx(model)
    predictions = None if images is None else predict_onnx(proto, images)
    write_onnx(proto, out)
    ram = 4 * (len(model.net.params["W1"]) + sum(model.net.params["W2"].shape))
    return Exported([out], proto.ByteSize(), ram, predictions, "ONNX's reference evaluator")


def _c(model: Classifier, images: Pixels | None, out: Path, integer: bool) -> Exported:
    if integer:
        net = quantize(model.net)
        source, by = integer_source(model, net, images), "the same integer arithmetic in Python"
        predictions = None if images is None else net.predict(images)
    else:
        source, by = float_source(model, images), "the same float32 weights in Python"
        predictions = None if images is None else probabilities(model.net, images).argmax(axis=1)
    write_c(source, out)
    return Exported(
        [out / name for name in source.texts], source.flash, source.ram, predictions, by
    )
