"""Opens the store that the environment names, and brings its schema up to date."""

import atexit
import itertools
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from sqlalchemy import URL, Connection, Engine, Executable, Table, create_engine, event, exc, inspect, make_url, text

from evalcore.net.secrets import remember, scrub
from evalcore.net.workdir import own_variable, working_folder
from evalcore.schema.errors import StoreError, UsageError
from evalcore.store.tables import REVISION, all_tables

_ROWS_IN_A_STATEMENT = 128
_SCHEMA_LOCK = 0x6576616C
_engines: dict[str, Engine] = {}
_opening = threading.Lock()


def home() -> Path:
    """The folder that holds the SQLite file and Parquet."""
    return working_folder() / Path(own_variable("EVALCORE_HOME") or ".evalcore").expanduser()


def run_folder(run_id: str) -> Path:
    """Where a run's files are. It is deleted with the run."""
    return home() / "results" / run_id


def engine() -> Engine:
    """The engine of the current store."""
    location = own_variable("EVALCORE_DATABASE_URL") or str(home() / "evalcore.db")
    with _opening, _translated_errors():
        if location not in _engines:
            _engines[location] = _open(location)
        return _engines[location]


@atexit.register
def checkpoint() -> None:
    """Moves what SQLite holds in its log into the main file, so that a copy of that file alone is whole."""
    for opened in list(_engines.values()):
        if opened.dialect.name == "sqlite":
            with suppress(exc.DBAPIError), opened.connect() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint")


def close_all() -> None:
    """Closes every store's connections. The next use opens them again."""
    with _opening:
        while _engines:
            _engines.popitem()[1].dispose()


def is_postgres() -> bool:
    """Whether the store is one that other machines can reach."""
    return engine().dialect.name == "postgresql"


@contextmanager
def reading() -> Iterator[Connection]:
    """A connection for queries."""
    with _translated_errors(), engine().connect() as connection:
        yield connection


@contextmanager
def writing() -> Iterator[Connection]:
    """A transaction, committed if the block ends well."""
    with _translated_errors(), _transaction(engine()) as connection:
        yield connection


def fetch(query: Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[Any]:
    """The rows that a query gives."""
    with reading() as db:
        return db.execute(query, parameters).all()


def fetch_values(query: Executable) -> list[Any]:
    """The first column of each row."""
    return [row[0] for row in fetch(query)]


def fetch_records[T: BaseModel](kind: type[T], query: Executable) -> list[T]:
    """Each row as a model whose fields are named like its columns."""
    return [kind.model_validate(row._asdict()) for row in fetch(query)]


def write(statement: Executable) -> int:
    """Runs one statement in a transaction of its own, and counts the rows that it changed."""
    with writing() as db:
        return db.execute(statement).rowcount


def given(columns: Mapping[str, object]) -> dict[str, object]:
    """The filters that have a value, since None matches anything."""
    return {name: value for name, value in columns.items() if value is not None}


def upsert(db: Connection, table: Table, rows: Sequence[dict[str, Any]], *, replace: bool = True) -> None:
    """Inserts rows. One whose key is taken replaces the old row, or is left out."""
    if db.dialect.name == "postgresql":
        from sqlalchemy.dialects.postgresql import insert
    else:
        from sqlalchemy.dialects.sqlite import insert  # type: ignore[assignment]
    statement = insert(table)
    if replace:
        values = {name: statement.excluded[name] for name in rows[0] if not table.c[name].primary_key}
        db.execute(statement.on_conflict_do_update(index_elements=table.primary_key, set_=values), rows)
    else:
        db.execute(statement.on_conflict_do_nothing(), rows)


def execute_for_each(db: Connection, statement: str, rows: list[tuple[Any, ...]]) -> None:
    """Runs an INSERT with `?` marks for many rows, which SQLAlchemy would take longer over than the database."""
    if db.dialect.name != "sqlite":
        db.exec_driver_sql(statement.replace("?", "%s"), rows)
        return
    # sqlite3 lets go of the interpreter's lock for each statement, and a busy event loop is slow to give it back.
    while rows:
        # Powers of two, because it also keeps the statement of each size, with the last values that it held.
        size = min(_ROWS_IN_A_STATEMENT, 2 ** (len(rows).bit_length() - 1))
        some, rows, marks = rows[:size], rows[size:], f"({', '.join('?' * len(rows[0]))})"
        db.exec_driver_sql(statement.replace(marks, ", ".join([marks] * size)), tuple(itertools.chain(*some)))


def lock(db: Connection, key: str) -> None:
    """Keeps other writers of the same key waiting until this transaction ends. SQLite has one writer anyway."""
    if db.dialect.name == "postgresql":
        db.execute(text("SELECT pg_advisory_xact_lock(:space, hashtext(:key))"), {"space": _SCHEMA_LOCK, "key": key})


@contextmanager
def _transaction(source: Engine) -> Iterator[Connection]:
    with source.begin() as connection:
        if connection.dialect.name == "sqlite":
            # A transaction that reads first and writes later would fail at once instead of waiting its turn.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.InternalError) as error:
        raise StoreError(scrub(f"the store cannot be used: {str(error.orig).strip()}")) from None
    except exc.DatabaseError as error:
        if type(error) is not exc.DatabaseError:
            raise
        raise StoreError(f"the store in {home()} is damaged: {error.orig}") from None


def _open(location: str) -> Engine:
    if own_variable("EVALCORE_DATABASE_URL"):
        from evalcore.store.postgres_text import replace_nul

        opened = create_engine(_postgres_url(location), pool_pre_ping=True, connect_args={"connect_timeout": 10})
        event.listen(opened, "connect", replace_nul)
    else:
        opened = _open_sqlite(Path(location))
    with opened.connect() as db:
        current = _revision(db)
    if current != REVISION:
        with _transaction(opened) as db:
            lock(db, "schema")
            _upgrade(db)
    return opened


def _postgres_url(location: str) -> URL:
    if not location.startswith(("postgres://", "postgresql://", "postgresql+")):
        raise UsageError("EVALCORE_DATABASE_URL must look like postgresql://user:password@host/database")
    url = make_url(location).set(drivername="postgresql+psycopg")
    remember(url.password or "", "database password", unsent=True)
    return url


def _open_sqlite(file: Path) -> Engine:
    # Each connection has caches of its own, so the one that was used last is used again.
    url = URL.create("sqlite", database=str(file))
    opened = create_engine(url, connect_args={"timeout": 60}, max_overflow=-1, pool_use_lifo=True)
    # In WAL mode this survives a killed process, and spares a disk flush for each commit.
    event.listen(opened, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = NORMAL"))
    try:
        if not file.parent.exists():
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            (file.parent / ".gitignore").write_text("*\n")
        _use_wal(opened, file)
    except OSError as error:
        raise StoreError(f"cannot write to {file.parent} ({error.strerror}); set EVALCORE_HOME") from None
    return opened


def _use_wal(opened: Engine, file: Path) -> None:
    with opened.connect() as db:
        if db.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
            from filelock import FileLock

            # Switching to WAL does not wait for another process that is doing the same.
            with FileLock(file.with_suffix(".lock")):
                db.exec_driver_sql("PRAGMA journal_mode = WAL")


def _revision(db: Connection) -> str | None:
    recorded = inspect(db).has_table("evalcore_revision")
    return str(db.scalar(text("SELECT version_num FROM evalcore_revision"))) if recorded else None


def _upgrade(db: Connection) -> None:
    current = _revision(db)
    if current is None:
        # A new store, which every CI job has, needs no alembic.
        all_tables().create_all(db)
        db.execute(text("CREATE TABLE evalcore_revision (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"))
        db.execute(text("INSERT INTO evalcore_revision VALUES (:revision)"), {"revision": REVISION})
    elif current > REVISION:
        raise UsageError("this store was written by a newer evalcore; upgrade evalcore to open it")
    elif current < REVISION:
        from alembic import command, config

        settings = config.Config(attributes={"connection": db})
        settings.set_main_option("script_location", "evalcore:migrations")
        command.upgrade(settings, "head")
