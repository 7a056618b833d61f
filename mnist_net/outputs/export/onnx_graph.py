"""The network as an ONNX graph: Gemm, the activation, Gemm, Softmax."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import __version__
from ...classifier import Classifier
from ...data.pixels import Pixels
from ...errors import needs_extra
from ...files import PathLike, checked_output, starts_with_mark, write_atomically
from ...training.inputs import as_inputs, in_blocks

with needs_extra("onnx"):
    import onnx
    from onnx import TensorProto, helper, numpy_helper
    from onnx.reference import ReferenceEvaluator

PRODUCER = "mnist-net"
OPSET, IR_VERSION = 13, 7  # old enough for the runtimes on devices
INPUT, OUTPUT = "pixels", "probabilities"


def onnx_output(path: PathLike) -> Path:
    # In protobuf: field 2, the producer's name, and then its length.
    mark = bytes([0x12, len(PRODUCER)]) + PRODUCER.encode()
    return checked_output(path, "ONNX export", starts_with_mark(mark))


def build_onnx(model: Classifier) -> onnx.ModelProto:
    params = model.net.params
    nodes = [
        helper.make_node("Gemm", [INPUT, "W1", "b1"], ["a1"]),
        helper.make_node(model.net.activation.capitalize(), ["a1"], ["z1"]),
        helper.make_node("Gemm", ["z1", "W2", "b2"], ["a2"]),
        helper.make_node("Softmax", ["a2"], [OUTPUT], axis=1),
    ]
    graph = helper.make_graph(
        nodes,
        "two_layer_net",
        [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["batch", len(params["W1"])])],
        [helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ["batch", len(params["b2"])])],
        [numpy_helper.from_array(array, name) for name, array in params.items()],
    )
    proto = helper.make_model(
        graph,
        producer_name=PRODUCER,
        producer_version=__version__,
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        doc_string="Input: pixels / 255, row by row. Output: a probability for each class.",
    )
    described = {"classes": model.classes, "image_shape": model.preparation.shape}
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in described.items()})
    onnx.checker.check_model(proto, full_check=True)
    return proto


def write_onnx(proto: onnx.ModelProto, path: PathLike) -> None:
    write_atomically({onnx_output(path): proto.SerializeToString()})


def predict_onnx(proto: onnx.ModelProto, images: Pixels) -> NDArray[np.intp]:
    """The graph's own class for each image, from ONNX's reference evaluator."""
    graph: Any = ReferenceEvaluator(proto)
    return in_blocks(lambda x: graph.run(None, {INPUT: as_inputs(x)})[0].argmax(axis=1), images)
