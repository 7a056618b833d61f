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
from ..pixels import BLOCK_PIXELS, PixelCollector, as_images
from . import Contents
from .columns import INDEX_NAME, id_column, label_column, pixel_columns, shape_of
from .npz import MAX_ARRAY_BYTES

with needs_extra("parquet"):
    import pyarrow as pa
    import pyarrow.parquet as pq

BATCH_ROWS = 8192


def read_parquet(path: Path, known: Collection[str], only_labels: bool = False) -> Contents:
    try:
        with path.open("rb") as file:
            return _contents(pq.ParquetFile(file), known, only_labels)
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError):
        raise DataError("the file is cut short or damaged. Copy or save it again.") from None


def _contents(file: Any, known: Collection[str], only_labels: bool) -> Contents:
    schema, meta = file.schema_arrow, file.metadata
    check_labels((meta.num_rows,))
    if sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups)) > MAX_ARRAY_BYTES:
        raise DataError(f"it unpacks to over {MAX_ARRAY_BYTES:,} bytes. Use fewer images.")
    names, header = [name.lower() for name in schema.names], schema.names
    whole = [
        c
        for c, kind in enumerate(schema.types)
        if pa.types.is_nested(kind) or "binary" in str(kind)
    ]
    others = [
        c for c, name in enumerate(names) if c not in whole[:1] and not INDEX_NAME.fullmatch(name)
    ]

    def column(index: int) -> Any:
        return file.read([header[index]]).column(0)

    images: Any = []
    if whole and not only_labels:
        images = _images(column(whole[0]).combine_chunks())
    elif not only_labels:
        pixels, others = pixel_columns(names, others)
        check_size((meta.num_rows, len(pixels)))
        collector = PixelCollector("row")
        for rows in _blocks(file, [header[c] for c in pixels]):
            collector.add(rows, range(collector.count + 1, meta.num_rows + 1))
        images = collector.finish().reshape(-1, *shape_of(names, pixels))

    label, ids = label_column(names, others), id_column(names)
    labels = None if label is None else np.array([*map(str, column(label).to_pylist())], object)
    if label is not None and labels is not None:
        words = {}
        with suppress(KeyError, TypeError, ValueError):  # Hugging Face keeps the classes' names
            info = json.loads(schema.metadata[b"huggingface"])["info"]
            classes = list(map(str, info["features"][header[label]]["names"]))
            usable = not known or not set(classes).isdisjoint(known)
            words = {"-1": ""} | {str(n): name for n, name in enumerate(classes) if usable}
        labels = np.array([words.get(each, each) for each in labels], object)
    return Contents(
        images, labels, None if ids is None else tuple(map(str, column(ids).to_pylist()))
    )


def _blocks(file: Any, columns: list[str]) -> Iterator[NDArray[Any]]:
    for batch in file.iter_batches(BATCH_ROWS, columns=columns):
        values = [batch.column(name).to_numpy(zero_copy_only=False) for name in columns]
        if odd := [
            name for name, v in zip(columns, values, strict=True) if v.dtype.kind not in "biuf"
        ]:
            raise DataError(f"the column {odd[0]!r} does not hold numbers. A pixel must be one.")
        step = max(1, BLOCK_PIXELS // len(columns))
        for start in range(0, len(batch), step):
            yield np.array([each[start : start + step] for each in values]).T


def _images(values: Any) -> Any:
    """Encoded pictures as they are, or lists of pixels, nested or not, as an array."""
    if pa.types.is_struct(values.type) and values.type.get_field_index("bytes") >= 0:
        values = values.flatten()[values.type.get_field_index("bytes")]
    if values.null_count:
        raise DataError(f"row {values.to_pylist().index(None) + 1} holds no image. Remove it.")
    if "binary" in str(values.type) and not pa.types.is_nested(values.type):
        return values.to_pylist()
    shape = [len(values)]
    while hasattr(values, "value_lengths"):
        lengths = values.value_lengths().unique().to_pylist()
        if len(lengths) != 1 or not lengths[0]:
            raise DataError("the images differ in size. Store them as pictures, which are resized.")
        shape, values = shape + lengths, values.flatten()
    check_size(shape)
    return as_images(np.array(values.to_numpy(zero_copy_only=False)).reshape(shape))
