"""Each run's rows as a Parquet file, derived from SQL and named after the run's revision."""

import os
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson
from pydantic_core import to_json

from evalcore.schema.errors import StoreError
from evalcore.schema.result import RowResult
from evalcore.schema.run import Run
from evalcore.store import results
from evalcore.store.database import home

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_GROUP_BYTES = 4 * 2**20

SCORES = "MAP(VARCHAR, STRUCT(status VARCHAR, score DOUBLE, reason VARCHAR))"
COLUMNS = {
    "run_id": "VARCHAR",
    "position": "INTEGER",
    "case_id": "VARCHAR",
    "pair_key": "VARCHAR",
    "repeat": "INTEGER",
    "attempt": "INTEGER",
    "status": "VARCHAR",
    "has_errors": "BOOLEAN",
    "input": "VARCHAR",
    "output": "VARCHAR",
    "tags": "VARCHAR[]",
    "latency_ms": "DOUBLE",
    "cost_usd": "DOUBLE",
    "error": "VARCHAR",
    "scores": SCORES,
    "case_data": "JSON",
    "row_data": "JSON",
}


def connect() -> "DuckDBPyConnection":
    """An in-memory DuckDB that downloads nothing."""
    import duckdb

    db = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    db.execute("SET enable_progress_bar = false")
    return db


def path_of(run: Run) -> Path:
    """The run's file, rebuilt first if it is missing or stale."""
    return path if (path := _path(run)).exists() else rebuild(run)


def rebuild(run: Run, on_row: Callable[[RowResult], None] | None = None) -> Path:
    """Writes the run's file. `on_row` sees each row, so that a summary needs no pass of its own."""
    path = _path(run)
    write(_records(run, on_row), COLUMNS, path)
    for older in path.parent.glob("r*.parquet"):
        if int(older.stem[1:]) < run.revision:
            older.unlink(missing_ok=True)
    return path


def write(records: Iterable[dict[str, Any]], columns: dict[str, str], path: Path) -> None:
    """Writes records to a Parquet file, atomically and in flat memory."""
    import duckdb

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            lines, built = Path(folder, "rows.jsonl"), Path(folder, "rows.parquet")
            with lines.open("wb") as file:
                sizes = array("L", (file.write(_line(record)) for record in records))
            # DuckDB holds a whole row group in memory, several times over.
            group = max(1, _GROUP_BYTES * len(sizes) // max(1, sum(sizes)))
            with connect() as db:
                db.execute("SET threads = 1")
                # No query parameters: binding one makes DuckDB import pandas and numpy if they are installed.
                types = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in columns.items())
                db.execute(
                    f"COPY (FROM read_json({literal(lines)}, format = 'newline_delimited', columns = {{{types}}},"
                    f" maximum_object_size = {max(max(sizes, default=0) + 1, 2**20)}))"
                    f" TO {literal(built)}"
                    f" (FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE {group})"
                )
            os.replace(built, path)
    except (OSError, duckdb.IOException) as error:
        raise StoreError(f"cannot write {path}: {error}") from None
    except RuntimeError as error:
        if "Query interrupted" in str(error):  # this is how DuckDB passes on Ctrl-C
            raise KeyboardInterrupt from None
        raise


def _line(record: dict[str, Any]) -> bytes:
    try:
        return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError:  # it refuses an integer past 64 bits
        return to_json(record, inf_nan_mode="null") + b"\n"


def literal(value: object) -> str:
    """A value as a DuckDB string literal."""
    return "'{}'".format(str(value).replace("'", "''"))


def _path(run: Run) -> Path:
    return home() / "results" / run.id / f"r{run.revision}.parquet"


def _records(run: Run, on_row: Callable[[RowResult], None] | None) -> Iterator[dict[str, Any]]:
    for stored in results.iter_stored(run, reasks=True):
        case, row = orjson.loads(stored.case_json), RowResult.model_validate_json(stored.row_json)
        if on_row:
            on_row(row)
        yield {
            "run_id": run.id,
            "position": row.position,
            "case_id": row.case_id,
            "pair_key": stored.pair_key,
            "repeat": row.repeat,
            "attempt": row.attempt,
            "status": row.status,
            "has_errors": row.has_errors,
            "input": case.get("input"),
            "output": row.transcript.output,
            "tags": case.get("tags", []),
            "latency_ms": row.transcript.latency_ms,
            "cost_usd": row.cost_usd,
            "error": row.error,
            "scores": {
                name: {"status": score.status, "score": score.score, "reason": score.reason}
                for name, score in row.scores.items()
            },
            "case_data": orjson.Fragment(stored.case_json),
            "row_data": orjson.Fragment(stored.row_json),
        }
