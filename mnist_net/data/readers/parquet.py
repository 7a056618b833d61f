"""Parquet: a column of pictures or pixel lists, as on Hugging Face, or a column for each pixel."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...errors import DataError, needs_extra
from ..dataset import check_labels, check_size
from ..pixels import BLOCK_PIXELS, collected
from . import Contents
from .columns import INDEX_NAME, LABEL_NAMES, id_column, label_column, pixel_columns, shape_of
from .npz import MAX_ARRAY_BYTES
from .streams import DAMAGED

with needs_extra("parquet"):
    import pyarrow as pa
    import pyarrow.parquet as pq

BATCH_VALUES = 4 * BLOCK_PIXELS
BATCH_IMAGES = 128


def read_parquet(path: Path, known: Collection[str], only_labels: bool = False) -> Contents:
    try:
        with path.open("rb") as stream:
            file = pq.ParquetFile(stream)
            check_labels((file.metadata.num_rows,))
            names = [name.lower() for name in file.schema_arrow.names]
            images, others = ([], range(len(names))) if only_labels else _images(file, names)
            label, ids = label_column(names, others), id_column(names)
            labels = None if label is None else np.array(_labels(file, label, known), object)
            return Contents(images, labels, None if ids is None else tuple(_texts(file, ids)))
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError):
        raise DataError(DAMAGED) from None


def _images(file: Any, names: list[str]) -> tuple[Any, list[int]]:
    """The images, and the columns that are left."""
    schema, count, columns = file.schema_arrow, file.metadata.num_rows, range(len(names))
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    if sum(group.total_byte_size for group in groups) > MAX_ARRAY_BYTES:
        raise DataError(f"it unpacks to over {MAX_ARRAY_BYTES:,} bytes. Use fewer images.")
    kinds = {c: str(schema.types[c]) for c in columns if names[c] not in LABEL_NAMES}
    whole = [c for c, kind in kinds.items() if "list" in kind or "binary" in kind][:1]
    pixels, others = pixel_columns(
        names, [c for c in columns if not INDEX_NAME.fullmatch(names[c])]
    )
    used = [schema.names[column] for column in whole or pixels]
    check_size((count, len(used)))
    batches = file.iter_batches(BATCH_IMAGES if whole else BATCH_VALUES // len(used), columns=used)
    if not whole:
        stacked = (np.array([_numbers(batch[name]) for name in used]).T for batch in batches)
        images: Any = collected(stacked).reshape(-1, *shape_of(names, pixels))
    elif "list" in kinds[whole[0]]:
        images = collected(_unnested((batch[0] for batch in batches), count))
    else:
        cells = (cell for batch in batches for cell in batch[0].to_pylist())
        images = [(cell.get("bytes") if isinstance(cell, dict) else cell) or b"" for cell in cells]
    if len(images) != count:
        raise ValueError("rows are missing")
    return images, [column for column in columns if column not in whole] if whole else others


def _unnested(batches: Iterator[Any], count: int) -> Iterator[NDArray[Any]]:
    first: list[int] = []
    for values in batches:
        shape: list[int] = []
        while hasattr(values, "value_lengths"):
            lengths = values.value_lengths().unique().to_pylist()
            shape, values = [*shape, lengths[0] if len(lengths) == 1 else 0], values.flatten()
        if not all(shape) or shape != (first := first or shape):
            raise DataError("the images differ in size. Store them as pictures, which are resized.")
        check_size((count, *shape))
        yield _numbers(values).reshape(-1, *shape)


def _numbers(values: Any) -> NDArray[Any]:
    array: NDArray[Any] = values.to_numpy(zero_copy_only=False)
    if array.dtype.kind not in "biuf":
        raise DataError(f"a column holds {values.type}, not pictures or pixels.")
    return array


def _labels(file: Any, column: int, known: Collection[str]) -> list[str]:
    """Hugging Face numbers its labels, with -1 for none, and keeps their names in the metadata."""
    words, schema = {}, file.schema_arrow
    with suppress(KeyError, TypeError, ValueError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        classes = list(map(str, features[schema.names[column]]["names"]))
        usable = set(known) <= set(classes) or set(classes) <= set(known)  # by the model, if any
        words = {"-1": ""} | {str(number): name for number, name in enumerate(classes) if usable}
    return [words.get(text, text) for text in _texts(file, column)]


def _texts(file: Any, column: int) -> list[str]:
    return [str(cell) for cell in file.read([file.schema_arrow.names[column]])[0].to_pylist()]
