"""Runs and their batches."""

import contextlib
import functools
import shutil
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Delete, bindparam, delete, func, insert, select, update

from evalcore.net.secrets import scrub
from evalcore.schema.errors import NotFoundError, StoreError, UsageError
from evalcore.schema.plan import Plan
from evalcore.schema.run import Batch, Run, RunLike, RunStatus, Summary, reference_of
from evalcore.store import plans
from evalcore.store.database import fetch_records, given, lock, run_folder, write, writing
from evalcore.store.presence import is_present, this_process as this_process
from evalcore.store.tables import all_tables, now
from evalcore.store.tables.core import batches, runs

SILENCE_BEFORE_DEAD = timedelta(seconds=60)


def is_alive(run: Run) -> bool:
    """Whether a process is still working on the run."""
    return run.status == "running" and is_present(run.owner or "", now() - run.heartbeat_at, SILENCE_BEFORE_DEAD)


def create(run: Run, plan: Plan, work: Iterable[Sequence[int]]) -> None:
    """Stores a new run with the plan it pinned, and the positions of each batch."""
    with writing() as db:
        plans.save_version(db, plan)
        details = {"details": run.details.model_dump(mode="json"), "scratch": run.details.options.scratch}
        db.execute(insert(runs).values(run.model_dump() | details))
        _add_batches(db, run.id, work, 0)


def get(run_id: str) -> Run:
    """A run by its full id."""
    if found := fetch_records(Run, select(runs).filter_by(id=run_id)):
        return found[0]
    raise NotFoundError(f"no run `{run_id}`")


def find(run: RunLike, workspace: str | None = None) -> Run:
    """A run by its id, a unique prefix of it, `latest`, or its summary."""
    reference = reference_of(run)
    latest = reference == "latest"
    which: dict[str, Any] = {"pairwise": False, "limit": 1} if latest else {"prefix": reference, "limit": 2}
    found = listed(workspace=workspace, **which)
    if not found or not reference:
        raise NotFoundError("there are no runs yet" if latest else f"no run `{reference}`; `evalcore runs` lists them")
    if len(found) > 1:
        raise UsageError(f"several runs start with `{reference}`; give more of the id")
    return found[0]


def listed(
    *,
    prefix: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    pairwise: bool = True,
    **columns: str | bool | None,
) -> list[Run]:
    """Runs, newest first, whose columns have the values given; None matches anything."""
    query = select(runs).filter_by(**given(columns))
    if not pairwise:
        # A leaderboard's only scratch run is the one in which the judge compares the others' replies.
        query = query.where(~runs.c.scratch | runs.c.group_id.is_(None))
    if prefix:
        query = query.where(runs.c.id.startswith(prefix, autoescape=True))
    return fetch_records(Run, query.order_by(runs.c.created_at.desc()).limit(limit).offset(offset))


def change(run_id: str, **values: Any) -> None:
    """Sets some of a run's columns."""
    write(update(runs).filter_by(id=run_id).values(**values))


def add_details(run_id: str, **details: Any) -> None:
    """Sets those of a run's details that have no value yet."""
    with writing() as db:
        lock(db, run_id)
        if known := db.scalar(select(runs.c.details).filter_by(id=run_id)):
            kept = {key: value for key, value in known.items() if value is not None or key not in details}
            db.execute(update(runs).filter_by(id=run_id).values(details=details | kept))


def beat() -> None:
    """Notes that this process is still there for the runs that it drives."""
    write(update(runs).filter_by(owner=this_process(), status="running").values(heartbeat_at=now()))


def reopen(run_id: str, budget_usd: float | None, agent_versions: Sequence[str] = ()) -> None:
    """Makes this process the owner of a run that no other is working on."""
    with writing() as db:
        lock(db, run_id)
        run = Run.model_validate(db.execute(select(runs).filter_by(id=run_id)).one()._asdict())
        if is_alive(run):
            raise UsageError(f"run {run_id} is still running in process {run.owner}")
        cleared = dict.fromkeys(("stop_status", "stop_reason", "finished_at", "summary"))
        owned = {"status": "running", "owner": this_process(), "heartbeat_at": now(), "budget_usd": budget_usd}
        details = run.details.model_dump(mode="json") | {"agent_versions": list(agent_versions)}
        db.execute(update(runs).filter_by(id=run_id).values(cleared | owned | {"details": details}))


def request_stop(run_id: str, reason: str, status: RunStatus = "interrupted") -> None:
    """Sets the stop flag, which every worker on the run watches."""
    query = update(runs).filter_by(id=run_id, status="running")
    # The first reason stands, except that an interrupt overrides a gentler stop.
    unset = runs.c.stop_status.is_distinct_from(status) if status == "interrupted" else runs.c.stop_status.is_(None)
    write(query.where(unset).values(stop_status=status, stop_reason=reason))


def abandon(run_id: str, reason: str) -> None:
    """Marks a run that this process leaves without a summary as interrupted, if the store can still be written."""
    with contextlib.suppress(StoreError):
        _mark_interrupted(scrub(reason), id=run_id, owner=this_process())


def declare_dead(run: Run, reason: str) -> bool:
    """Marks a run as interrupted, unless it has shown a sign of life since it was read."""
    return _mark_interrupted(reason, id=run.id, heartbeat_at=run.heartbeat_at)


def finish(summary: Summary) -> None:
    """Ends a run with its summary."""
    ending = summary.model_dump(include={"status", "stop_reason", "finished_at"})
    change(summary.run_id, **ending, summary=summary.model_dump(mode="json"))


def remove(run_id: str) -> None:
    """Deletes a run with all that belongs to it."""
    with writing() as db:
        for statement in _deletions():
            db.execute(statement, {"run": run_id})
    shutil.rmtree(run_folder(run_id), ignore_errors=True)


def add_batches(run_id: str, work: Iterable[Sequence[int]], attempt: int) -> list[int]:
    """Adds batches to a run, and gives their numbers."""
    with writing() as db:
        lock(db, run_id)
        return _add_batches(db, run_id, work, attempt)


def get_batches(run_id: str, **columns: int) -> list[Batch]:
    """A run's batches in order, perhaps only those with some `number` or `attempt`."""
    return fetch_records(Batch, select(batches).filter_by(run_id=run_id, **columns).order_by("number"))


@functools.cache
def _deletions() -> list[Delete]:
    """What deletes a run. Building these takes longer than running them."""
    keys = [table.c.run_id for table in reversed(all_tables().sorted_tables) if "run_id" in table.c]
    return [delete(key.table).where(key == bindparam("run")) for key in (*keys, runs.c.id)]


def _mark_interrupted(reason: str, **columns: object) -> bool:
    left = {"status": "interrupted", "stop_status": "interrupted", "stop_reason": reason}
    return bool(write(update(runs).filter_by(status="running", **columns).values(left)))


def _add_batches(db: Connection, run_id: str, work: Iterable[Sequence[int]], attempt: int) -> list[int]:
    first = db.scalar(select(func.count()).select_from(batches).filter_by(run_id=run_id)) or 0
    rows = [{"number": number, "positions": list(part)} for number, part in enumerate(work, first)]
    if rows:
        db.execute(insert(batches).values(run_id=run_id, attempt=attempt), rows)
    return list(range(first, first + len(rows)))
