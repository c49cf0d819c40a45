"""Each run's rows as a Parquet file, derived from SQL and named after the run's revision."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from evalcore.schema.errors import StoreError
from evalcore.schema.result import RowResult
from evalcore.schema.run import Run
from evalcore.store import results
from evalcore.store.database import run_folder
from evalcore.store.files import replacing

if TYPE_CHECKING:
    from evalcore.store.arrow import Kind


COLUMNS: dict[str, Kind] = {
    "run_id": "text",
    "position": "integer",
    "case_id": "text",
    "pair_key": "text",
    "repeat": "integer",
    "attempt": "integer",
    "status": "text",
    "has_errors": "boolean",
    "input": "text",
    "output": "text",
    "tags": "texts",
    "latency_ms": "number",
    "cost_usd": "number",
    "error": "text",
    "scores": "scores",
    "case_data": "json",
    "row_data": "json",
}
_AS_IN_ROW = ("position", "case_id", "repeat", "attempt", "status", "has_errors", "cost_usd", "error")


def path_of(run: Run) -> Path:
    """The run's file, rebuilt first if it is missing or stale."""
    return path if (path := _path(run)).exists() else rebuild(run)


def rebuild(run: Run, on_row: Callable[[RowResult], None] | None = None) -> Path:
    """Writes the run's file. `on_row` sees each row, so that a summary needs no pass of its own."""
    return _write(run, _records(run, results.iter_stored(run, reasks=True), on_row))


def add_reasks(run: Run, earlier: Path, rounds: int) -> None:
    """Writes the run's file from an earlier one, which lacks only the re-asks after so many rounds."""
    if earlier.exists() and earlier != _path(run):
        _write(run, _records(run, results.iter_reasks(run, rounds), None), earlier)


def _write(run: Run, records: Iterator[dict[str, Any]], after: Path | None = None) -> Path:
    from evalcore.store.arrow import write_parquet

    path = _path(run)
    with replacing(path, StoreError) as draft, draft.open("wb") as file:
        write_parquet(records, COLUMNS, file, after)
    for older in path.parent.glob("r*.parquet"):
        if int(older.stem[1:]) < run.revision:
            older.unlink(missing_ok=True)
    return path


def _path(run: Run) -> Path:
    return run_folder(run.id) / f"r{run.revision}.parquet"


def _records(
    run: Run, rows: Iterator[results.StoredRow], on_row: Callable[[RowResult], None] | None
) -> Iterator[dict[str, Any]]:
    for stored in rows:
        case, row = orjson.loads(stored.case_json), RowResult.model_validate_json(stored.row_json)
        if on_row:
            on_row(row)
        yield {name: getattr(row, name) for name in _AS_IN_ROW} | {
            "run_id": run.id,
            "pair_key": stored.pair_key,
            "input": case.get("input"),
            "output": row.transcript.output,
            "tags": case.get("tags", []),
            "latency_ms": row.transcript.latency_ms,
            "scores": {
                name: {"status": score.status, "score": score.score, "reason": score.reason}
                for name, score in row.scores.items()
            },
            "case_data": stored.case_json.encode(),
            "row_data": stored.row_json.encode(),
        }
