"""The model file: the weights, a JSON string and hashes, in an .npz. See docs/model-file.md."""

import io
import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

import numpy as np

from ..classifier import Classifier
from ..data.door import Levels
from ..data.named.catalogue import CATALOGUE
from ..data.readers.npz import Arrays, open_npz
from ..data.seen import HoldOut, Seen
from ..data.splits import Splits
from ..errors import DataError, about
from ..files import (
    MODELS_FOLDER,
    PathLike,
    checked_output,
    write_atomically,
    write_new,
    write_numbered,
)
from ..model import PARAM_NAMES, TwoLayerNet
from ..pictures.preparation import Preparation
from ..training.metrics import Epoch
from ..training.recipes import MAX_WEIGHTS

FORMAT_VERSION = 2
MAX_META_BYTES = 1 << 26
MAX_SEEN_BYTES = 1 << 28
MAX_NUMBER = 1e15
FLAGS = ("rejects", "plain_curves", "own_copy")
REQUIRED = {*PARAM_NAMES, "meta"}

Record = TypeVar("Record", Preparation, Levels, HoldOut, Epoch)


def save(
    model: Classifier | TwoLayerNet, path: PathLike | None = None, data: Splits | None = None
) -> Path:
    """Write to `path`, or to a new numbered file in ./models, and return where it went.

    For a bare network, `data` gives the class names and the images that it was trained on.
    """
    if isinstance(model, TwoLayerNet):
        model = Classifier.of(model, data) if data else Classifier.around(model)
    if path is None:
        return write_numbered(MODELS_FOLDER, "model", ".npz", _encoded(model))
    write_atomically({model_output(path): _encoded(model)})
    return Path(path)


def save_aside(model: Classifier, wanted: Path | None) -> Path:
    """Write to `wanted` if it is free, or else under a new numbered name. Nothing is replaced."""
    content = _encoded(model)
    if wanted is None:
        return write_numbered(MODELS_FOLDER, "interrupted", ".npz", content)
    if write_new(wanted, content):
        return wanted
    return write_numbered(wanted.parent, f"{wanted.stem}-interrupted", ".npz", content)


def _encoded(model: Classifier) -> bytes:
    preparation = asdict(model.preparation)
    meta = {
        "format_version": FORMAT_VERSION,
        "activation": model.net.activation,
        "classes": model.classes,
        "image_shape": preparation.pop("shape"),
        "handwriting": preparation.pop("handwriting"),
        "preparation": preparation,
        "levels": asdict(model.levels),
        "dataset": model.dataset,
        "train_size": model.train_size,
        "seen_latest": model.seen.latest,
        "fingerprint": model.seen.fingerprint,
        "fingerprint_split": asdict(model.seen.fingerprint_split),
        "split": asdict(model.split),
        "settings": model.settings,
        "history": [asdict(epoch) for epoch in model.history],
        "versions": model.versions,
        **{flag: getattr(model, flag) for flag in FLAGS},
    }
    arrays: dict[str, Any] = {k: v.astype(np.float32) for k, v in model.net.params.items()}
    _check_shapes(model)
    content = io.BytesIO()
    np.savez(content, **arrays, meta=json.dumps(meta), seen=model.seen.hashes)
    return content.getvalue()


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
            old = meta["format_version"] == 1
            hashes = Seen().hashes if old else _read_array(arrays, "seen", MAX_SEEN_BYTES)
        for name, array in params.items():
            if array.dtype.kind != "f" or array.itemsize != 4:
                raise DataError(f"{name} is {array.dtype}, not float32.")
            if not np.isfinite(array).all():
                raise DataError(f"{name} has values that are not finite. Train the model again.")
        try:
            return _assemble(params, hashes, _upgraded(meta) if old else meta)
        except KeyError as error:
            raise DataError(f"meta lacks the field {error}.") from None
        except DataError:
            raise
        except (TypeError, ValueError) as error:
            raise DataError(f"the model is not valid: {error}.") from None


def newest_model() -> Path:
    """Under any name. Other files and interrupted runs are passed over; a damaged model is not."""
    files = [path for path in MODELS_FOLDER.glob("[!.]*") if path.is_file()]
    files.sort(key=lambda path: (path.stat().st_mtime_ns, len(path.name), path.name))
    for path in reversed(files):
        try:
            with open_npz(path) as arrays:
                if not arrays.members.keys() >= REQUIRED:
                    continue
                settings = _read_meta(arrays).get("settings")
            if not (isinstance(settings, dict) and settings.get("interrupted")):
                return path
        except DataError:
            if path.suffix == ".npz" or _is_model(path):
                return path
    raise DataError(f"There is no model in ./{MODELS_FOLDER}. Run mnist-train, or name one.")


def model_output(path: PathLike) -> Path:
    """Where to write a model that the user has named, if that is safe."""
    return checked_output(path, "model", _is_model)


def _is_model(path: Path) -> bool:
    try:
        with open_npz(path) as arrays:
            return arrays.members.keys() - {"seen"} == REQUIRED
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
            f"it has format {version!r}, and this release reads formats 1 and 2."
            + (" Upgrade mnist-net to open the newer format." if newer else "")
        )
    return meta


def _upgraded(meta: dict[str, Any]) -> dict[str, Any]:
    """Format 1 in format 2's terms. Only a named set's range is known, so no other is changed."""
    named = meta["dataset"] in list(CATALOGUE)
    light = dict(meta["preparation"]).get("background") == "light"
    paper = 255 * light if named or meta["handwriting"] else None
    added = {"levels": {"peak": 255 * named, "paper": paper}, "fingerprint_split": meta["split"]}
    return {"train_size": None, "seen_latest": 0, **added, **meta}


def _assemble(params: dict[str, Any], hashes: Any, meta: dict[str, Any]) -> Classifier:
    def field(name: str, kind: Any) -> Any:
        return _checked(meta[name], kind, name)

    look = {"shape": field("image_shape", list[int]), "handwriting": field("handwriting", bool)}
    model = Classifier(
        net=TwoLayerNet.from_params(params, field("activation", str)),
        classes=tuple(field("classes", list[str])),
        preparation=_record(Preparation, field("preparation", dict) | look, "preparation"),
        levels=_record(Levels, field("levels", dict), "levels"),
        dataset=field("dataset", str | None),
        seen=Seen(
            hashes,
            field("seen_latest", int),
            field("fingerprint", list[int]),
            _record(HoldOut, field("fingerprint_split", dict), "split"),
        ),
        split=_record(HoldOut, field("split", dict), "split"),
        settings=field("settings", dict),
        history=[_record(Epoch, epoch, "history") for epoch in field("history", list[dict])],  # type: ignore[type-arg]
        versions=field("versions", dict),
        train_size=field("train_size", int | None),
        **{flag: _checked(meta.get(flag, False), bool, flag) for flag in FLAGS},
    )
    _check_shapes(model)
    _check_ranges(model)
    return model


def _check_shapes(model: Classifier) -> None:
    inputs, outputs = len(model.net.params["W1"]), len(model.net.params["b2"])
    shape, classes = model.preparation.shape, len(set(model.classes))
    if len(shape) != 2 or min(shape) < 1 or shape[0] * shape[1] != inputs:
        raise DataError(f"W1 has {inputs} rows, but the image shape is {shape}.")
    if not classes == len(model.classes) == outputs > 1:
        raise DataError(f"W2 has {outputs} columns, but there are {classes} classes.")


def _check_ranges(model: Classifier) -> None:
    """What later steps compute with must be in the range that they assume."""
    look, levels, seen = model.preparation, model.levels, model.seen
    side, splits = max(look.shape), (model.split, seen.fingerprint_split)
    valid = {
        "split": all(len(each.cutoffs) in (0, len(model.classes)) for each in splits),
        "dataset": model.dataset != "",
        "preparation": look.background in ("dark", "light", "any")
        and (not look.handwriting or (1 <= look.box <= side and 0 < look.stroke <= side)),
        "levels": levels.white > 0 and all(0 <= (v or 0) <= 255 for v in vars(levels).values()),
        "seen": seen.hashes.dtype == np.uint64
        and seen.hashes.ndim == 1
        and 0 <= seen.latest <= len(seen.hashes),
    }
    if faults := [name for name, good in valid.items() if not good]:
        raise ValueError(f"{faults[0]} is out of range")


def _record(kind: type[Record], values: dict[str, Any], name: str) -> Record:
    """A dataclass from JSON. An absent field takes its default."""
    hints = {each.name: each.type for each in fields(kind)}
    if unknown := values.keys() - hints.keys():
        raise ValueError(f"{name} has the unknown field {min(unknown)!r}")
    return kind(**{key: _checked(value, hints[key], name) for key, value in values.items()})


def _checked(value: Any, kind: Any, name: str) -> Any:
    """`value`, if it has the type that an annotation such as `list[int]` or `int | None` gives."""
    container, inner = get_origin(kind), get_args(kind)
    if container in (list, tuple) and isinstance(value, list):
        return container(_checked(item, inner[0], name) for item in value)
    allowed = () if container in (list, tuple) else inner or (kind,)
    if type(value) not in allowed and not (type(value) is int and float in allowed):
        raise TypeError(f"{name} holds {str(value)[:20]!r}, which is of the wrong type")
    if float in allowed and value is not None and not abs(value) < MAX_NUMBER:
        raise ValueError(f"{name} holds {value}, which is out of range")
    return value
