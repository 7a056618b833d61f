"""mnist-export"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from . import options
from .console import notice, say, say_json

if TYPE_CHECKING:
    from ..classifier import Classifier
    from ..datasets.pixels import Pixels


class Exported(NamedTuple):
    files: list[Path]
    flash: int
    ram: int
    predictions: Any  # class indices, if there were images
    measured_by: str


@options.command("mnist-export")
@click.argument("model_path", metavar="[MODEL]", type=options.PATH, required=False)
@options.data_options(default="the model's own")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["onnx", "c", "c-int8"]),
    required=True,
    help="An ONNX graph, C with floats, or C with integers only.",
)
@click.option("--out", type=options.PATH, required=True, help="A file for ONNX, a folder for C.")
@options.as_json
def main(
    model_path: Path | None, source: options.DataChoice, kind: str, out: Path, as_json: bool
) -> None:
    """Export MODEL, or the newest model in ./models, and measure the result on test images."""
    from ..files import refuse_inputs

    model, model_path = options.open_model(model_path)
    refuse_inputs(out, [model_path, source.data])
    data, scored = source.to_score(model) or (None, "")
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


def _onnx(model: "Classifier", images: "Pixels | None", out: Path) -> Exported:
    from ..export.onnx_graph import build_onnx, predict_onnx, write_onnx

    proto = build_onnx(model)
    predictions = None if images is None else predict_onnx(proto, images)
    write_onnx(proto, out)
    ram = 4 * (len(model.net.params["W1"]) + sum(model.net.params["W2"].shape))
    return Exported([out], proto.ByteSize(), ram, predictions, "ONNX's reference evaluator")


def _c(model: "Classifier", images: "Pixels | None", out: Path, integer: bool) -> Exported:
    from ..export.c_source import float_source, integer_source, write_c
    from ..export.quantize import quantize
    from ..metrics import probabilities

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
