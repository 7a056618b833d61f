"""A model file's `meta`: a Classifier as JSON, and back again with every field checked."""

from dataclasses import asdict, fields
from typing import Any, TypeVar, get_args, get_origin

import numpy as np

from ..classifier import Classifier
from ..data.door import Levels
from ..data.named.catalogue import CATALOGUE
from ..data.seen import HoldOut, Seen
from ..errors import DataError
from ..model import TwoLayerNet
from ..pictures.preparation import Preparation
from ..training.metrics import Epoch

FORMAT_VERSION = 2
MAX_NUMBER = 1e15
FLAGS = ("rejects", "plain_curves", "own_copy")

Record = TypeVar("Record", Preparation, Levels, HoldOut, Epoch)


def meta_of(model: Classifier) -> dict[str, Any]:
    preparation = asdict(model.preparation)
    return {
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


def upgraded(meta: dict[str, Any]) -> dict[str, Any]:
    """Format 1 in format 2's terms. Only a named set's range is known, so no other is changed."""
    named = meta["dataset"] in list(CATALOGUE)
    light = dict(meta["preparation"]).get("background") == "light"
    paper = 255 * light if named or meta["handwriting"] else None
    added = {"levels": {"peak": 255 * named, "paper": paper}, "fingerprint_split": meta["split"]}
    return {"train_size": None, "seen_latest": 0, **added, **meta}


def assemble(params: dict[str, Any], hashes: Any, meta: dict[str, Any]) -> Classifier:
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
    check_shapes(model)
    _check_ranges(model)
    return model


def check_shapes(model: Classifier) -> None:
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
