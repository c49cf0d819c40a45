"""Lays Python values out as Arrow arrays. `pyarrow.array` would import pandas, which doubles a short run."""

from array import array
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from typing import Any

import pyarrow as pa
from pydantic_core import to_json

from evalcore.schema.text import as_text

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def array_of(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """An array of one of the types that the store writes. None is null."""
    given = [value for value in values if value is not None]
    validity = None if len(given) == len(values) else _bits([value is not None for value in values])
    buffers: list[Any] = []
    children = None
    if pa.types.is_struct(kind):
        rows, fields = [value or {} for value in values], {field.name: field.type for field in kind}
        children = [array_of([row.get(name) for row in rows], inner) for name, inner in fields.items()]
    elif pa.types.is_map(kind):
        entries = [{"key": key, "value": item} for value in given for key, item in value.items()]
        buffers, children = [_offsets(values)], [array_of(entries, pa.struct([kind.key_field, kind.item_field]))]
    elif pa.types.is_list(kind):
        buffers, children = [_offsets(values)], [array_of([item for some in given for item in some], kind.value_type)]
    elif pa.types.is_boolean(kind):
        buffers = [_bits(values)]
    elif pa.types.is_timestamp(kind):
        buffers = [array("q", [_microseconds(value) if value else 0 for value in values])]
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind):
        buffers = [array("i" if pa.types.is_integer(kind) else "d", [value or 0 for value in values])]
    else:
        encode = _text if pa.types.is_string(kind) else _json
        texts = [b"" if value is None else encode(value) for value in values]
        buffers = [_offsets(texts), b"".join(texts)]
    laid_out = [None if buffer is None else pa.py_buffer(buffer) for buffer in (validity, *buffers)]
    return pa.Array.from_buffers(kind, len(values), laid_out, children=children)


def _offsets(values: Sequence[Any]) -> array[int]:
    return array("i", accumulate([len(value or ()) for value in values], initial=0))


def _bits(flags: Sequence[object]) -> bytes:
    return sum(1 << place for place, flag in enumerate(flags) if flag).to_bytes(len(flags) // 8 + 1, "little")


def _microseconds(text: str) -> int:
    moment = datetime.fromisoformat(text)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def _text(value: Any) -> bytes:
    return as_text(value).encode()


def _json(value: Any) -> bytes:
    return value if isinstance(value, bytes) else to_json(value, inf_nan_mode="null")
