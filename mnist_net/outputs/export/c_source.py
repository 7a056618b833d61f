"""The network as C99, in floats or in integers, with a self-test for whoever ports it."""

from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...classifier import Classifier
from ...data.pixels import Pixels
from ...files import PathLike, checked_output, starts_with_mark, write_atomically
from ...training.inputs import as_inputs
from .quantize import SHIFT, IntegerNet

MARK = "Written by mnist-export."
FILE_NAMES = ("model.h", "model.c", "selftest.c")
C_TYPES = {"f4": "float", "i1": "int8_t", "u1": "uint8_t", "u2": "uint16_t", "i4": "int32_t"}
_PLAIN = set(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_.")


class CSource(NamedTuple):
    texts: dict[str, str]  # by file name
    flash: int  # bytes of constants
    ram: int  # bytes of working arrays, the caller's image included


def c_outputs(folder: PathLike) -> dict[str, Path]:
    is_ours = starts_with_mark(MARK.encode())
    return {name: checked_output(Path(folder, name), "C export", is_ours) for name in FILE_NAMES}


def write_c(source: CSource, folder: PathLike) -> None:
    paths = c_outputs(folder)
    write_atomically({paths[name]: text.encode("ascii") for name, text in source.texts.items()})


def float_source(model: Classifier, examples: Pixels | None = None) -> CSource:
    samples = _samples(model, examples)
    cache = model.net.forward_cached(as_inputs(samples))
    expected = {"hidden": cache.z1, "logits": cache.a2, "probabilities": cache.y}
    constants = model.net.params
    return _source("float", model, constants, samples, expected, {})


def integer_source(model: Classifier, net: IntegerNet, examples: Pixels | None = None) -> CSource:
    samples = _samples(model, examples)
    hidden, logits = net.layers(samples)
    constants: dict[str, NDArray[Any]] = {
        "W1": net.W1.astype(np.int8),
        "b1": net.b1.astype(np.int32),
        "multiplier": net.multiplier.astype(np.int32),
        "W2": net.W2.astype(np.int8),
        "b2": net.b2.astype(np.int32),
    }
    if net.table is not None:
        constants["sigmoid_table"] = net.table.astype(np.uint16)
    expected = {"hidden": hidden.astype(np.int32), "logits": logits.astype(np.int32)}
    numbers = {"shift": SHIFT, "offset": net.offset, "top": net.top}
    return _source(
        "int8", model, constants, samples, expected, numbers | {"scale": net.logit_scale}
    )


def _source(
    kind: str,
    model: Classifier,
    constants: dict[str, NDArray[Any]],
    samples: Pixels,
    expected: dict[str, NDArray[Any]],
    numbers: dict[str, Any],
) -> CSource:
    height, width = model.preparation.shape
    hidden, classes = model.net.params["W2"].shape
    tests = {"sample_pixels": samples.reshape(len(samples), -1)}
    tests |= {f"expected_{name}": array for name, array in expected.items()}
    fields = {
        "mark": MARK,
        "height": height,
        "width": width,
        "pixels": height * width,
        "hidden": hidden,
        "classes": classes,
        "sigmoid": int(model.net.activation == "sigmoid"),
        "integer": int(kind == "int8"),
        "value_type": "int32_t" if kind == "int8" else "float",
        "logit_scale": f"{numbers.pop('scale', 1.0):.8e}f",
        "labels": _wrapped(map(_string, model.classes), 8),
        "constants": _arrays(constants),
        "samples": len(samples),
        "tests": _arrays(tests),
        **numbers,
    }
    fields["layers"] = _filled(f"layers_{kind}.c", fields)
    label_bytes = sum(len(_utf8(name)) + 1 + 4 for name in model.classes)  # text, NUL, pointer
    return CSource(
        {name: _filled(name, fields) for name in FILE_NAMES},
        flash=sum(array.nbytes for array in constants.values()) + label_bytes,
        ram=height * width + 4 * (hidden + classes),
    )


def _samples(model: Classifier, examples: Pixels | None) -> Pixels:
    """A few real images, then the extremes, then noise, which shows up any wrong index."""
    shape = (1, *model.preparation.shape)
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    made = [np.zeros(shape, np.uint8), np.full(shape, 255, np.uint8), noise]
    return np.concatenate(made if examples is None else [examples[:3], *made])


def _filled(template: str, fields: dict[str, Any]) -> str:
    text = (files(__package__) / "c_templates" / f"{template}.in").read_text("ascii")
    return Template(text).substitute(fields)


def _arrays(arrays: dict[str, NDArray[Any]]) -> str:
    return "\n\n".join(_array(name, array) for name, array in arrays.items())


def _array(name: str, array: NDArray[Any]) -> str:
    spell, across = ("{:.8e}f".format, 6) if array.dtype.kind == "f" else (str, 16)
    rows: Sequence[str] = [
        _wrapped(map(spell, row), across) for row in np.atleast_2d(array).tolist()
    ]
    body = rows[0] if array.ndim == 1 else ",\n".join(f"  {{\n{row}\n  }}" for row in rows)
    sizes = "".join(f"[{size}]" for size in array.shape)
    return f"static const {C_TYPES[array.dtype.str[1:]]} {name}{sizes} = {{\n{body}\n}};"


def _wrapped(values: Iterable[str], across: int) -> str:
    items = list(values)
    return ",\n".join(
        "    " + ", ".join(items[i : i + across]) for i in range(0, len(items), across)
    )


def _string(text: str) -> str:
    """A C literal. Octal escapes leave no room for quotes, comments or trigraphs."""
    return '"' + "".join(chr(b) if b in _PLAIN else f"\\{b:03o}" for b in _utf8(text)) + '"'


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
