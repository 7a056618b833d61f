"""The network as an ONNX graph: Gemm, the activation, Gemm, Softmax."""

import json

import numpy as np

from ... import __version__
from ...classifier import Classifier
from ...errors import needs_extra
from ...files import PathLike, checked_output, starts_with_mark, write_atomically
from .activations import FORMULAS, activation_among

with needs_extra("onnx"):
    import onnx
    from onnx import TensorProto, helper, numpy_helper

PRODUCER = "mnist-net"
MARK = bytes([0x12, len(PRODUCER)]) + PRODUCER.encode()  # in protobuf: field 2, its length, itself
OPSET, IR_VERSION = 13, 7  # old enough for the runtimes on devices
INPUT, OUTPUT, NOT_A_DIGIT = "pixels", "probabilities", "not_a_digit"


def build_onnx(model: Classifier) -> onnx.ModelProto:
    params = dict(model.net.params)
    activation = activation_among(tuple(FORMULAS), model.net, "ONNX")
    nodes = [
        helper.make_node("Gemm", [INPUT, "W1", "b1"], ["a1"]),
        helper.make_node(activation.capitalize(), ["a1"], ["z1"]),
        helper.make_node("Gemm", ["z1", "W2", "b2"], ["a2"]),
        helper.make_node("Softmax", ["a2"], [OUTPUT], axis=1),
    ]
    inner = []
    if model.rejects:
        # A named value, not a second output, which would break callers that expect one. It is the
        # softmax's share for an extra logit of 0, made with no operator that is new to the graph.
        eye = np.eye(len(model.classes) + 1)
        params |= {"add_zero": eye[:-1], "take_last": eye[:, -1:]}
        nodes += [
            helper.make_node("Gemm", ["a2", "add_zero"], ["a2_and_zero"]),
            helper.make_node("Softmax", ["a2_and_zero"], ["shares"], axis=1),
            helper.make_node("Gemm", ["shares", "take_last"], [NOT_A_DIGIT]),
        ]
        inner = [helper.make_tensor_value_info(NOT_A_DIGIT, TensorProto.FLOAT, ["batch", 1])]
    graph = helper.make_graph(
        nodes,
        "two_layer_net",
        [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["batch", len(params["W1"])])],
        [helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, ["batch", len(params["b2"])])],
        [numpy_helper.from_array(array.astype(np.float32), name) for name, array in params.items()],
        value_info=inner,
    )
    proto = helper.make_model(
        graph,
        producer_name=PRODUCER,
        producer_version=__version__,
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        doc_string="Input: pixels / 255, row by row. Output: a probability for each class.",
    )
    described = {
        "classes": model.classes,
        "image_shape": model.preparation.shape,
        "background": model.preparation.background,
        "rejects": model.rejects,
    }
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in described.items()})
    onnx.checker.check_model(proto, full_check=True)
    return proto


def write_onnx(proto: onnx.ModelProto, path: PathLike) -> None:
    target = checked_output(path, "ONNX export", starts_with_mark(MARK))
    write_atomically({target: proto.SerializeToString()})
