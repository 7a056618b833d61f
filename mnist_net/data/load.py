"""Reading a user's own files and folders, whatever their format. They are never written to."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import DataError, SettingsError
from ..files import PathLike
from ..pictures.preparation import Preparation, measure_preparation
from .dataset import Dataset, OnProgress, joined, no_labels
from .door import Levels, Model, admitted, stretched
from .named.catalogue import CATALOGUE
from .named.recognise import recognised
from .pairing import Part, Parts, find_parts
from .parts import Judge, Paired, Reader
from .readers.streams import format_of
from .seen import HoldOut
from .splits import Splits, divided

log = logging.getLogger(__name__)

Paths = PathLike | Sequence[PathLike]


def load_data(
    path: Paths,
    test_path: PathLike | None = None,
    *,
    labels: PathLike | None = None,
    handwriting: bool | None = None,
    seed: int = 0,
    like: Model | None = None,
    on_progress: OnProgress | None = None,
) -> Splits:
    """Data to train on, or to train the model `like` further on. Several paths are joined.

    If there is no test set, a seeded share is held out.
    """
    found = _find(path, labels, test_beside=test_path is None)
    for place, parts in found.items():
        if parts.keys() == {"test"} and place.is_dir():
            raise DataError("this has test images but no training images. Add those.", place)
    reader = _reader_for(like, on_progress) if like else Reader(on_progress=on_progress)
    training = [reader.paired(part) for parts in found.values() for part in _training(parts)]
    if like:
        sets = [recognised(reader.dataset(each)) for each in training]
        train, preparation = joined([like.conform(each) for each in sets]), like.preparation
    else:
        train, preparation = _training_set(training, reader, handwriting)
    reader = replace(reader, preparation=preparation, classes=train.classes)
    if test_path is not None:
        tests = read_test_sets(test_path, reader)
    else:
        tests = [test for parts in found.values() for test in _own_tests(parts, reader)]
    beside = any(p.is_file() and t.path != p for p in found for t in found[p].get("test", []))
    split = HoldOut(seed, test_beside=beside)
    return divided(train, tests, preparation, split, like, in_place=True)


def load_test_data(
    path: Paths, model: Model, labels: PathLike | None = None, on_progress: OnProgress | None = None
) -> Dataset:
    """Labelled images to score `model` on, through its door."""
    sets = read_test_sets(path, _reader_for(model, on_progress), labels, model.split.test_beside)
    return joined([model.conform(each) for each in sets])


def read_test_sets(
    path: Paths, reader: Reader, labels: PathLike | None = None, test_beside: bool = False
) -> list[Dataset]:
    """The test part of each file or folder, or all of it if it has no such part."""
    sets: list[Dataset] = []
    for parts in _find(path, labels, test_beside).values():
        whole = (recognised(reader.dataset(reader.paired(part))) for part in _training(parts))
        sets += _own_tests(parts, reader) or whole
    for each in sets:
        each.require_labels()
    return sets


def load_unlabelled(path: Path, preparation: Preparation, judge: Judge | None = None) -> Dataset:
    """The images of a data file or folder, for `Classifier.conform`. Labels are not read."""
    reader = Reader(preparation, judge=judge, wants_labels=False)
    parts = find_parts(path, alone=True)
    data = joined([reader.dataset(reader.paired(p)) for p in parts.get("test") or _training(parts)])
    if (len(data), data.images[0].size) == preparation.shape:  # the rows of one image
        return replace(data, images=data.images.reshape(1, *preparation.shape), ids=None)
    return data


def _find(
    path: Paths, labels: PathLike | None = None, test_beside: bool = False
) -> dict[Path, Parts]:
    paths = [Path(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)]
    if not paths or (labels is not None and len(paths) > 1):
        raise SettingsError("Give one path with labels, and one or more without.")
    own = None if labels is None else Path(labels)
    return {each: find_parts(each, own, test_beside) for each in paths}


def _training(parts: Parts) -> list[Part]:
    return parts.get("train") or parts.get("all") or parts["test"]


def _own_tests(parts: Parts, reader: Reader) -> list[Dataset]:
    """The labelled test part of a set that also has a training part."""
    tests = parts.get("test", []) if len(parts) > 1 else []
    if not (found := [reader.paired(part) for part in tests]):
        return []
    # Competitions keep their test labels back. With IDX, a file has been lost.
    if not found[0].classes and (tests[0].path.is_dir() or format_of(tests[0].path) != "idx"):
        log.warning("%s has no test labels, so it is not used.", found[0].source)
        return []
    return [recognised(reader.dataset(each)) for each in found]


def _reader_for(model: Model, on_progress: OnProgress | None) -> Reader:
    judge = model.confidences if model.rejects else None
    return Reader(model.preparation, model.classes, judge, on_progress)


def _training_set(
    found: list[Paired], reader: Reader, handwriting: bool | None
) -> tuple[Dataset, Preparation]:
    """The first set decides how the images look, and the others are made to match it."""
    if isinstance(found[0].images, list):
        reader = replace(reader, preparation=_for_pictures(found, handwriting))
    first = reader.dataset(found.pop(0))
    first.require_labels()
    first = stretched(first if found else recognised(first, to_train=True), in_place=True)
    if first.name and handwriting is None:
        handwriting = CATALOGUE[first.name].handwriting
    preparation = reader.preparation or measure_preparation(first.images, handwriting)
    sets, reader = [first], replace(reader, preparation=preparation)
    while found:
        data = reader.dataset(found.pop(0))
        # A class of its own may really be darker, or have another background.
        alike = preparation.handwriting or set(data.classes) <= set(first.classes)
        levels = Levels.of(first) if alike else Levels(first.white)
        sets.append(admitted(data, preparation.shape, levels))
    train = joined(sets)
    if len(sets) > 1 and not train.from_pictures:
        preparation = measure_preparation(train.images, handwriting)
    return train, preparation


def _for_pictures(found: list[Paired], handwriting: bool | None) -> Preparation:
    from ..pictures.sets import choose_preparation  # needs the pictures extra

    sets = [each for each in found if isinstance(each.images, list)]
    if unlabelled := [each.source for each in sets if not each.classes]:
        raise no_labels(unlabelled[0])
    names = [each.classes[label] for each in sets for label in each.labels]
    sources = [source for each in sets for source in each.images]
    return choose_preparation(sources, np.unique(names, return_inverse=True)[1], handwriting)
