"""The model file: the weights, a JSON string and hashes, in an .npz. See docs/model-file.md."""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np

from ..classifier import Classifier
from ..data.readers.npz import Arrays, open_npz
from ..data.seen import Seen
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
from ..training.recipes import MAX_WEIGHTS
from .model_meta import FORMAT_VERSION, assemble, check_shapes, meta_of, upgraded

MAX_META_BYTES = 1 << 26
MAX_SEEN_BYTES = 1 << 28
REQUIRED = {*PARAM_NAMES, "meta"}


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
    arrays: dict[str, Any] = {k: v.astype(np.float32) for k, v in model.net.params.items()}
    check_shapes(model)
    content = io.BytesIO()
    np.savez(content, **arrays, meta=json.dumps(meta_of(model)), seen=model.seen.hashes)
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
            return assemble(params, hashes, upgraded(meta) if old else meta)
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
