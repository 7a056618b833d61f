"""The model file: four float32 arrays and a JSON string, in an .npz. See docs/model-file.md."""

import io
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..classifier import Classifier
from ..data.readers.npz import Arrays, open_npz
from ..data.splits import HoldOut
from ..errors import DataError, about
from ..files import MODELS_FOLDER, PathLike, checked_output, write_atomically, write_numbered
from ..model import PARAM_NAMES, TwoLayerNet
from ..pictures.preparation import Preparation
from ..training.metrics import Epoch
from ..training.recipes import MAX_WEIGHTS

FORMAT_VERSION = 2
MAX_META_BYTES = 1 << 26


def save(model: Classifier, path: PathLike | None = None) -> Path:
    """Write to `path`, or to a new numbered file in ./models, and return where it went."""
    meta = {
        "format_version": FORMAT_VERSION,
        "activation": model.net.activation,
        "classes": model.classes,
        "image_shape": model.preparation.shape,
        "handwriting": model.preparation.handwriting,
        "preparation": {
            "background": model.preparation.background,
            "box": model.preparation.box,
            "stroke": model.preparation.stroke,
        },
        "dataset": model.dataset,
        "fingerprint": model.fingerprint,
        "split": asdict(model.split),
        "settings": model.settings,
        "history": [asdict(epoch) for epoch in model.history],
        "versions": model.versions,
        "rejects": model.rejects,
        "plain_curves": model.plain_curves,
        "train_size": model.train_size,
    }
    arrays: dict[str, Any] = {k: v.astype(np.float32) for k, v in model.net.params.items()}
    content = io.BytesIO()
    np.savez(content, **arrays, meta=json.dumps(meta))
    if path is None:
        return write_numbered(MODELS_FOLDER, "model", ".npz", content.getvalue())
    write_atomically({model_output(path): content.getvalue()})
    return Path(path)


def load(path: PathLike | None = None) -> Classifier:
    """Read a model file, or the newest in ./models."""
    path = newest_model() if path is None else Path(path)
    if not path.is_file():
        raise DataError(f"{path} is not a file. Give a model that mnist-train wrote.")
    with about(path):
        with path.open("rb") as file:
            start = file.read(2)
        if start != b"PK":
            kind = "a pickle, which is never loaded" if start[:1] == b"\x80" else "not an .npz file"
            raise DataError(f"this is {kind}. Give a model that mnist-train wrote.")
        with open_npz(path) as arrays:
            meta = _read_meta(arrays)
            params = {name: _read_array(arrays, name, 4 * MAX_WEIGHTS) for name in PARAM_NAMES}
        for name, array in params.items():
            if array.dtype.kind != "f" or array.itemsize != 4:
                raise DataError(f"{name} is {array.dtype}, not float32.")
            if not np.isfinite(array).all():
                raise DataError(f"{name} has values that are not finite. Train the model again.")
        try:
            return _assemble(params, meta)
        except KeyError as error:
            raise DataError(f"meta lacks the field {error}.") from None
        except (TypeError, ValueError) as error:
            raise DataError(f"the model is not valid: {error}.") from None


def newest_model() -> Path:
    models = [path for path in MODELS_FOLDER.glob("[!.]*.npz") if path.is_file()]
    if not models:
        raise DataError(f"There is no model in ./{MODELS_FOLDER}. Run mnist-train, or name one.")
    return max(models, key=lambda path: (path.stat().st_mtime_ns, len(path.name), path.name))


def model_output(path: PathLike) -> Path:
    """Where to write a model that the user has named, if that is safe."""
    return checked_output(path, "model", _is_model)


def _is_model(path: Path) -> bool:
    try:
        with open_npz(path) as arrays:
            return arrays.members.keys() == {*PARAM_NAMES, "meta"}
    except DataError:
        return False


def _read_array(arrays: Arrays, name: str, max_bytes: int) -> Any:
    if name not in arrays.members:
        raise DataError(f"the array {name} is missing. Give a model that mnist-train wrote.")
    return arrays.read(name, max_bytes)


def _read_meta(arrays: Arrays) -> dict[str, Any]:
    text = _read_array(arrays, "meta", MAX_META_BYTES)
    try:
        meta: dict[str, Any] = json.loads(text.item())
        version = meta["format_version"]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise DataError("meta is not JSON with a format_version.") from None
    if version not in (1, FORMAT_VERSION):
        newer = isinstance(version, int) and version > FORMAT_VERSION
        raise DataError(
            f"it has format {version!r}, and this release reads format {FORMAT_VERSION}."
            + (" Upgrade mnist-net to open the newer format." if newer else "")
        )
    return meta


def _assemble(params: dict[str, Any], meta: dict[str, Any]) -> Classifier:
    net = TwoLayerNet.from_params(params, meta["activation"])
    height, width = _list_of(int, meta["image_shape"], "image_shape")
    model = Classifier(
        net=net,
        classes=tuple(_list_of(str, meta["classes"], "classes")),
        preparation=Preparation((height, width), bool(meta["handwriting"]), **meta["preparation"]),
        dataset=meta["dataset"] and str(meta["dataset"]),
        fingerprint=_list_of(int, meta["fingerprint"], "fingerprint"),
        split=HoldOut(**meta["split"]),
        settings=dict(meta["settings"]),
        history=[Epoch(**epoch) for epoch in _list_of(dict, meta["history"], "history")],
        versions=dict(meta["versions"]),
        rejects=bool(meta.get("rejects")),
        plain_curves=bool(meta.get("plain_curves")),
        train_size=meta.get("train_size"),
    )
    inputs, outputs = len(params["W1"]), len(params["b2"])
    if height < 1 or height * width != inputs:
        raise ValueError(f"W1 has {inputs} rows, but the image shape is {height}x{width}")
    if not len(set(model.classes)) == len(model.classes) == outputs > 1:
        raise ValueError(
            f"W2 has {outputs} columns, but there are {len(set(model.classes))} classes"
        )
    _check_record(model)
    return model


def _check_record(model: Classifier) -> None:
    """What later steps compute with must have the type and range that they assume."""
    split, preparation = model.split, model.preparation
    _list_of(int, [split.seed, split.validation], "split")
    if len(_list_of(int, split.cutoffs, "split")) not in (0, len(model.classes)):
        raise ValueError("split needs a cutoff for each class")
    if not model.fingerprint or (model.dataset is not None and not model.dataset):
        raise ValueError("fingerprint or dataset is empty")
    sizes = 1 <= preparation.box <= max(preparation.shape) and 0 < preparation.stroke <= max(
        preparation.shape
    )
    if preparation.background not in ("dark", "light", "any") or (
        preparation.handwriting and not sizes
    ):
        raise ValueError("preparation is out of range")
    figures = (value for epoch in model.history for value in vars(epoch).values())
    if not all(isinstance(value, int | float) and abs(value) < 1e15 for value in figures):
        raise ValueError("history holds something other than numbers")


def _list_of(kind: type, value: Any, field: str) -> list[Any]:
    if not (isinstance(value, list) and all(type(item) is kind for item in value)):
        raise TypeError(f"{field} should be a list of {kind.__name__}")
    return value
