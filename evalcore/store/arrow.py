"""Writes records to Parquet with pyarrow, in flat memory."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Literal

import pyarrow as pa
from pyarrow import parquet

from evalcore.schema.base import as_list
from evalcore.schema.text import as_text
from evalcore.store.arrow_arrays import array_of

Kind = Literal["text", "texts", "integer", "number", "boolean", "time", "json", "scores"]
"""A `json` value may be given as the bytes of its JSON. A `time` is text in ISO 8601."""

_GROUP_BYTES = 2**20
_ROWS_AT_ONCE = 128
_SCORE = pa.struct({"status": pa.string(), "score": pa.float64(), "reason": pa.string()})
_TYPES = {
    "text": pa.string(),
    "texts": pa.list_(pa.string()),
    "integer": pa.int32(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "time": pa.timestamp("us"),
    "json": pa.json_(),
    "scores": pa.map_(pa.string(), _SCORE),
}


def write_parquet(
    records: Iterable[dict[str, Any]], columns: Mapping[str, Kind], out: BinaryIO, after: Path | None = None
) -> None:
    """Writes these columns of each record, after the rows of an earlier file that has the same."""
    _give_back_memory()
    schema = pa.schema({name: _TYPES[kind] for name, kind in columns.items()})
    # Dictionaries and statistics of long texts would cost time and memory, and help no query.
    indexed = [name for name, kind in columns.items() if kind in ("integer", "time")]
    with parquet.ParquetWriter(
        out, schema, compression="zstd", compression_level=1, use_dictionary=False, write_statistics=indexed
    ) as writer:
        if after:
            with parquet.ParquetFile(after) as earlier:
                for group in range(earlier.num_row_groups):
                    writer.write_table(earlier.read_row_group(group).cast(schema))
        for batches in _groups(records, schema):
            writer.write_table(pa.Table.from_batches(batches))
    _give_back_memory()


def table_of(headers: Sequence[str], lines: Iterable[Sequence[Any]]) -> pa.Table:
    """A table whose columns have the types of their values. One that holds objects, or mixed types, is JSON text."""
    columns = list(zip(*lines, strict=True)) or [()] * len(headers)
    return pa.table(dict(zip(headers, map(_array, columns), strict=True)))


def _array(values: Sequence[Any]) -> pa.Array:
    items = (item for value in values for item in as_list(value) or ())
    if not any(isinstance(item, dict) for item in items):
        with contextlib.suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    return pa.array([None if value is None else as_text(value) for value in values], pa.string())


def _give_back_memory() -> None:
    """The C library keeps what each thread has freed, and that would add to the peak at a run's end."""
    pa.system_memory_pool().release_unused()


def _groups(records: Iterable[dict[str, Any]], schema: pa.Schema) -> Iterator[list[pa.RecordBatch]]:
    batches, size = [], 0
    for some in itertools.batched(records, _ROWS_AT_ONCE):
        batches.append(pa.RecordBatch.from_struct_array(array_of(some, pa.struct(schema))))
        if (size := size + batches[-1].get_total_buffer_size()) > _GROUP_BYTES:
            yield batches
            batches, size = [], 0
    if batches:
        yield batches
