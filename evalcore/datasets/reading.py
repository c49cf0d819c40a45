"""Reads a dataset file into cases."""

import csv
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evalcore.schema.base import problems
from evalcore.schema.case import Case
from evalcore.schema.dataset import DatasetRef
from evalcore.schema.errors import UsageError

_ALIASES = {"question": "input", "answer": "expected"}
_STRUCTURED = ("conversation_history", "turns", "tool_calls")


def read_cases(ref: DatasetRef, base_dir: Path) -> Iterator[Case]:
    """The cases of the file that a plan names, each with its id."""
    path = base_dir / (ref.path or "")
    fields = _ALIASES | {column: field for field, column in ref.columns.items()}
    try:
        yield from with_ids(_case(record, fields, f"{path}, row {n}") for n, record in enumerate(_records(path), 1))
    except (OSError, ValueError, csv.Error) as error:
        raise UsageError(f"{path}: {error}") from None


def with_ids(cases: Iterable[Case]) -> Iterator[Case]:
    """Gives each case without an id its name, or a hash of what it asks. Identical questions are numbered."""
    seen = Counter[str]()
    for case in cases:
        key = case.id or case.name or case.question_key()
        seen[key] += 1
        case.id = key if seen[key] == 1 else f"{key}-{seen[key]}"
        yield case


def _records(path: Path) -> Iterator[dict[str, Any]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        if path.suffix == ".csv":
            yield from csv.DictReader(file, strict=True)
        else:
            yield from (json.loads(line) for line in file if line.strip())


def _case(record: dict[str, Any], fields: dict[str, str], where: str) -> Case:
    named = {fields.get(key, key): value for key, value in record.items() if value not in ("", None)}
    known = {key: named.pop(key) for key in list(named) if key in Case.model_fields}
    known |= {key: json.loads(known[key]) for key in _STRUCTURED if isinstance(known.get(key), str)}
    try:
        return Case.model_validate(known | {"columns": named})
    except ValidationError as error:
        raise UsageError(f"{where}: {'; '.join(problems(error, known))}") from None
