"""The network as C99, in floats or in integers, with a self-test for whoever ports it."""

import math
import re
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...classifier import Classifier
from ...data.pixels import Pixels
from ...errors import SettingsError
from ...files import PathLike, checked_output, starts_with_mark, write_atomically
from ...functions import Floats, softmax
from ...training.inputs import as_inputs
from .activations import IN_C, activation_among
from .quantize import KNOT_STEP, SHIFT, IntegerNet

Arrays = dict[str, NDArray[Any]]

MARK = "Written by mnist-export."
C_TYPES = {"f4": "float", "i1": "int8_t", "u1": "uint8_t", "u2": "uint16_t", "i4": "int32_t"}
CERTAIN = 10_000  # a probability of 1, in integers
SUBPIXELS = 16  # as in frame.c.in
NOISE_STEP = 2654435761  # 2**32 over the golden ratio: the top bytes of its multiples look random
CALL_BYTES = 350  # of stack, model_prepare's grids included; the tests measure it on AVR
# With these, a file or a macro would be named as the self-test or one of C's own is.
TAKEN_NAMES = r"selftest|math|std(def|int|io|lib)|string|size|u?int(\d+|max|ptr)?"
_PLAIN = set(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 -_.")


class CSource(NamedTuple):
    texts: dict[str, str]  # by file name: the header, the source and the self-test
    flash: int  # bytes of constants
    ram: int  # bytes at most: the caller's image, the layers, the labels and the stack


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,39}", name):
        raise SettingsError("--name must be a letter, then up to 39 letters, digits or _.")
    if re.fullmatch(TAKEN_NAMES, name.lower()):
        raise SettingsError(f"--name {name} would clash with a name that the C uses. Pick another.")


def write_c(source: CSource, folder: PathLike) -> None:
    is_ours = starts_with_mark(MARK.encode())
    write_atomically(
        {
            checked_output(Path(folder, name), "C export", is_ours): text.encode("ascii")
            for name, text in source.texts.items()
        }
    )


def float_source(model: Classifier, examples: Pixels, name: str) -> CSource:
    cache = model.net.forward_cached(as_inputs(_samples(examples)))
    expected = {"hidden": cache.z1, "logits": cache.a2, "probabilities": cache.y}
    expected["not_a_digit"] = _not_a_digit(model, cache.a2)
    constants, expected = (
        {key: array.astype(np.float32) for key, array in arrays.items()}
        for arrays in (model.net.params, expected)
    )
    fields = {"integer": 0, "value_type": "float", "weight_type": "float", "certain": "1.0f"}
    return _source(model, name, constants, examples, expected, fields | {"logit_scale": "1.0f"})


def integer_source(model: Classifier, net: IntegerNet, examples: Pixels, name: str) -> CSource:
    hidden, logits = net.layers(_samples(examples))
    constants: Arrays = {
        "W1": net.W1.astype(np.int8),
        "b1": net.b1.astype(np.int32),
        "multiplier": net.multiplier.astype(np.int32),
        "W2": net.W2.astype(np.int8),
        "b2": net.b2.astype(np.int32),
    }
    if net.table is not None:
        constants["sigmoid_table"] = net.table[::KNOT_STEP].astype(np.uint16)
    doubt = np.rint(CERTAIN * _not_a_digit(model, logits * net.logit_scale))
    expected: Arrays = {"hidden": hidden, "logits": logits, "not_a_digit": doubt}
    expected = {key: array.astype(np.int32) for key, array in expected.items()}
    fields = {"integer": 1, "value_type": "int32_t", "weight_type": "int8_t", "certain": CERTAIN}
    fields |= {"shift": SHIFT, "offset": net.offset, "top": net.top, "knot_step": KNOT_STEP}
    fields["logit_scale"] = f"{net.logit_scale:.8e}f"
    fields["log2_scale"] = min(round(net.logit_scale / math.log(2) * 256 * 2**SHIFT), 2**32 - 1)
    return _source(model, name, constants, examples, expected, fields)


def _source(
    model: Classifier,
    name: str,
    constants: Arrays,
    examples: Pixels,
    expected: Arrays,
    fields: dict[str, Any],
) -> CSource:
    preparation = model.preparation
    height, width = preparation.shape
    hidden, classes = model.net.params["W2"].shape
    tests = {"real_images": examples.reshape(len(examples), -1)} if len(examples) else {}
    tests |= {f"{layer}_expected": array for layer, array in expected.items()}
    label_bytes = sum(len(_utf8(label)) + 1 + 4 for label in model.classes)  # text, NUL, pointer
    flash = sum(array.nbytes for array in constants.values()) + label_bytes
    ram = height * width + 4 * (hidden + classes) + label_bytes + CALL_BYTES
    selftest = "selftest.c" if name == "model" else f"{name}_selftest.c"
    fields |= {
        "mark": MARK,
        "height": height,
        "width": width,
        "pixels": height * width,
        "hidden": hidden,
        "classes": classes,
        "sigmoid": int(activation_among(IN_C, model.net, "C") == "sigmoid"),
        "rejects": int(model.rejects),
        "handwriting": int(preparation.handwriting),
        "centred": int(preparation.centred),
        "ink_width": round(SUBPIXELS * min(preparation.width, width)),
        "background": preparation.background.upper(),
        "box_width": round(SUBPIXELS * max(1, min(preparation.box, width))),
        "box_height": round(SUBPIXELS * max(1, min(preparation.box, height))),
        "stroke": round(SUBPIXELS * min(preparation.stroke, height, width)),
        "largest_array": max(array.nbytes for array in constants.values()),
        "flash_bytes": flash,
        "ram_bytes": ram,
        "labels": _wrapped(map(_string, model.classes), 8),
        "constants": _arrays(constants),
        "selftest": selftest,
        "noise_step": NOISE_STEP,
        "samples": len(expected["hidden"]),
        "tests": _arrays(tests),
    }
    parts = {"flash": "flash.c", "frame": "frame.c"}
    parts["layers"] = "layers_int8.c" if fields["integer"] else "layers_float.c"
    parts["prepare"] = "prepare_ink.c" if preparation.handwriting else "prepare_whole.c"
    fields |= {part: _filled(template, name, fields) for part, template in parts.items()}
    templates = {f"{name}.h": "model.h", f"{name}.c": "model.c", selftest: "selftest.c"}
    return CSource({file: _filled(t, name, fields) for file, t in templates.items()}, flash, ram)


def _samples(examples: Pixels) -> Pixels:
    """The self-test's: the extremes, noise, which shows up any wrong index, and real images."""
    noise = np.arange(math.prod(examples.shape[1:]), dtype=np.uint32) * np.uint32(NOISE_STEP) >> 24
    made = np.array([0 * noise, 0 * noise + 255, noise], np.uint8)
    return np.concatenate([made.reshape(-1, *examples.shape[1:]), examples])


def _not_a_digit(model: Classifier, logits: Floats) -> Floats:
    return softmax(np.pad(logits, ((0, 0), (0, 1))))[:, -1] * model.rejects


def _filled(template: str, name: str, fields: dict[str, Any]) -> str:
    """The templates are written for the name "model"."""
    text = (files(__package__) / "c_templates" / f"{template}.in").read_text("ascii")
    text = re.sub(r"\bmodel(?=[_.]\w)", name, text.replace("MODEL_", f"{name.upper()}_"))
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
    return f"static const {C_TYPES[array.dtype.str[1:]]} {name}{sizes} IN_FLASH = {{\n{body}\n}};"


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
