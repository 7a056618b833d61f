"""Training, validation and test images."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ..errors import DataError, SettingsError
from ..pictures.preparation import Preparation, measure_preparation
from .dataset import Dataset, joined
from .door import Levels, Model, admitted, in_class_order, stretched
from .seen import HoldOut, Mask, draw_lots

HELD_OUT_SHARE = 0.1
MOVED_AT_ONCE = 1024  # images


@dataclass(frozen=True, eq=False)
class Splits:
    """Everything that training needs to know about a data set."""

    train: Dataset
    test: Dataset
    preparation: Preparation
    split: HoldOut = field(default_factory=HoldOut)
    validation: Dataset | None = None
    levels: Levels = field(default_factory=Levels)

    @classmethod
    def of(
        cls,
        train: Dataset,
        test: Dataset | None = None,
        *,
        handwriting: bool | None = None,
        seed: int = 0,
    ) -> "Splits":
        """Without `test`, a seeded share of each class is held out."""
        train = stretched(train)
        preparation = measure_preparation(train.images, handwriting)
        return divided(train, [] if test is None else [test], preparation, HoldOut(seed))

    def __repr__(self) -> str:
        parts = {"training": self.train, "validation": self.validation, "test": self.test}
        counts = ", ".join(f"{len(data):,} {part}" for part, data in parts.items() if data)
        size, classes = "x".join(map(str, self.preparation.shape)), len(self.train.classes)
        return f"<Splits {self.train.source!r}: {counts} images of {size}, {classes:,} classes>"

    def with_validation(self, count: int, seed: int = 0) -> "Splits":
        """Move `count` random training images to a validation set. Copies stay together."""
        if not 0 < count < len(self.train):
            raise SettingsError(
                f"validation must be from 1 to {len(self.train) - 1:,}, to leave images "
                f"to train on, not {count:,}."
            )
        _, group, sizes = np.unique(self.train.hashes, return_inverse=True, return_counts=True)
        order = np.random.default_rng([seed, 1]).permutation(len(sizes))
        chosen = np.zeros(len(sizes), bool)
        for each in order[sizes[order] <= count].tolist():
            if sizes[each] <= count:
                chosen[each], count = True, count - sizes[each]
            if not count:
                break
        if not chosen.any():
            raise SettingsError(f"validation must be at least {sizes.min():,}, to hold copies.")
        train, validation = _apart(self.train, chosen[group])
        split = replace(self.split, validation=len(validation))
        return replace(self, train=train, validation=validation, split=split)

    def with_train_size(self, count: int, seed: int = 0) -> "Splits":
        """Keep `count` random training images, with every class among them if they suffice."""
        if not 2 <= count <= len(self.train):
            raise SettingsError(f"train size must be from 2 to {len(self.train):,}, not {count:,}.")
        order = np.random.default_rng([seed, 2]).permutation(len(self.train))
        later = np.ones(len(order), bool)  # than the first of their class
        later[np.unique(self.train.labels[order], return_index=True)[1]] = False
        rows = order[np.argsort(later, kind="stable")[:count]]
        return replace(self, train=self.train.take(np.sort(rows)))


def divided(
    train: Dataset,
    tests: Sequence[Dataset],
    preparation: Preparation,
    split: HoldOut,
    like: Model | None = None,
    in_place: bool = False,
) -> Splits:
    """Without `tests`, a share is held out. `in_place` lets that reorder `train.images`."""
    train.require_labels()
    if len(train.classes) < 2:
        raise DataError(
            f"every image has the label {train.classes[0]!r}. Training needs at least two classes.",
            train.source,
        )
    levels = like.levels if like else Levels.of(train)
    if not tests:
        lots = draw_lots(train.images, split.seed)
        split = replace(split, cutoffs=_cutoffs(lots, train))
        held_out = split.share(train.labels, lots)
        if like and (unseen := held_out & ~like.seen.find(train)[0]).any():
            held_out = unseen
        train, test = _apart(train, held_out, in_place)
    elif like:
        test = joined([like.conform(each) for each in tests])
    else:
        tests = [admitted(each, preparation.shape, levels) for each in tests]
        test = joined([in_class_order(each, train.classes, train.name) for each in tests])
    return Splits(train, test, preparation, split, levels=levels)


def _apart(data: Dataset, chosen: Mask, in_place: bool = False) -> tuple[Dataset, Dataset]:
    """The rest, and the chosen. In place, the rest close up at the front and need no copy."""
    if not in_place:
        return data.take(~chosen), data.take(chosen)
    images, rest, aside = data.images, np.flatnonzero(~chosen), data.images[chosen]
    for start in range(0, len(rest), MOVED_AT_ONCE):
        rows = rest[start : start + MOVED_AT_ONCE]
        images[start : start + len(rows)] = images[rows]
    images[len(rest) :] = aside
    return data.take(rest, images[: len(rest)]), data.take(chosen, images[len(rest) :])


def _cutoffs(lots: NDArray[np.int64], data: Dataset) -> list[int]:
    ends = np.cumsum(np.bincount(data.labels, minlength=len(data.classes)))[:-1]
    cutoffs = []
    for own in np.split(lots[np.argsort(data.labels)], ends):
        distinct = np.unique(own)
        held_out = max(1, round(len(distinct) * HELD_OUT_SHARE))
        cutoffs.append(int(distinct[held_out]) if len(distinct) > 1 else 0)
    if not any(cutoffs):
        raise DataError(
            "no class has two different images, so none can be held out for testing. "
            "Add images, or give --test-data.",
            data.source,
        )
    return cutoffs
