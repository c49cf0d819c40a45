"""The runs of leaderboards."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import func, select

from evalcore.schema.errors import NotFoundError, UsageError
from evalcore.schema.run import Run
from evalcore.store.database import reading
from evalcore.store.runs import listed
from evalcore.store.tables.core import results, runs


def ids(prefix: str = "", limit: int = 20, **columns: str | None) -> list[str]:
    """Leaderboards, newest first, whose runs' columns have the values given; None matches anything."""
    query = select(runs.c.group_id).filter_by(**{name: value for name, value in columns.items() if value is not None})
    query = query.where(runs.c.group_id.startswith(prefix, autoescape=True)).group_by(runs.c.group_id)
    with reading() as db:
        return list(db.scalars(query.order_by(func.max(runs.c.created_at).desc()).limit(limit)))


def find(reference: str, workspace: str | None = None) -> list[Run]:
    """A leaderboard's runs in the order of its models, by its id, a unique prefix of it, or `latest`."""
    found = ids(limit=1, workspace=workspace) if reference == "latest" else ids(reference, 2, workspace=workspace)
    if not found or not reference:
        raise NotFoundError(f"no leaderboard `{reference}`; `evalcore leaderboards` lists them")
    if len(found) > 1:
        raise UsageError(f"several leaderboards start with `{reference}`; give more of the id")
    return listed(group_id=found[0], workspace=workspace)[::-1]


def statuses(members: Sequence[Run], positions: Sequence[int]) -> dict[tuple[str, int], list[str]]:
    """The statuses of the repeats that are saved for these cases, by run and position."""
    query = select(results.c.run_id, results.c.position, results.c.status).filter_by(attempt=0)
    query = query.where(results.c.run_id.in_([run.id for run in members]), results.c.position.in_(positions))
    found = defaultdict(list)
    with reading() as db:
        for run_id, position, status in db.execute(query):
            found[run_id, position].append(status)
    return found
